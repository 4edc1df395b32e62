"""What the columns of ratings and of catalogs tend to be called."""

import re
from typing import NamedTuple

IGNORED = "-"  # in place of a role or a name, a column that is not wanted
LIKELY = 0.7  # what a name is worth that only suggests a role, where a usual one is worth 1
RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")


class Names(NamedTuple):
    usual: str  # as `plain` spells them, the most usual first
    likely: str = "(?!)"  # matches the words_of_a_name that suggests the role, which its values must bear out
    sure: str = ".*"  # matches the names that settle it when another column has as good a claim

    def match(self, names: list[str]) -> dict[int, float]:
        plains = list(map(plain, names))
        usual = {at: 1.0 for name in self.usual.split() for at, other in enumerate(plains) if other == name}
        return usual | {
            at: usual.get(at, LIKELY) for at, name in enumerate(names) if re.match(self.likely, _words(name))
        }


def plain(name: str) -> str:
    """`User-ID`, `user_id:token` and `User id (text)` are all `userid`."""
    return _words(name).replace("_", "")


def _words(name: str) -> str:
    name = re.sub(r"(?<=.)[(\[].*[)\]]$", "", RECBOLE_TYPE.sub("", name[:200]))
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).strip("_").casefold()


def _ids_of(things: str) -> str:
    return " ".join(thing + end for end in ("id", "no", "nr", "number", "key", "uuid") for thing in things.split())


def _with_word(words: str, but_not: str) -> str:
    return rf"(?!(.*_)?({but_not})(_|$))(.*_)?({words})(_|$)"


_USERS = "user customer viewer member profile account subscriber reviewer visitor person client cust"
_MOVIES = "movie item film product content video show asset"
_TITLES = "title movietitle filmtitle primarytitle itemtitle moviename filmname itemname"
_OTHER_MOVIE_IDS = "idmovie iditem mid iid titleid tconst imdbid tmdbid asin"
_OF_THE_CROWD = "avg|average|mean|count|counts|num|n|total|imdb|tmdb|critic|critics|meta|predicted|age|content|mpaa"
_OTHER_DAYS = "release|released|birth|born|signup|registered|registration|joined|expires|expiry|deleted|air|exported"

# Counts, such as plays, are not among the ratings: a row with one is a watch.
RATING_NAMES = {
    "user": Names(f"{_ids_of(_USERS)} iduser uid {_USERS} username"),
    "movie": Names(f"{_ids_of(_MOVIES)} {_MOVIES} {_OTHER_MOVIE_IDS} {_TITLES}", "(movie|film)_slug$"),
    "liked": Names("", "((is|has|user)_)?(liked?|loved?|favou?rited?|hearted|thumbs?_up)$"),
    "rating": Names(
        "rating userrating yourrating myrating ratings ratingvalue stars star starrating score userscore "
        "movierating rate grade overall preference",
        "(label|value|event_value|liked?|is_liked|thumbs?(_up)?)$|"
        + _with_word("rating|stars|score|vote", f"{_OF_THE_CROWD}|id|date|time|day|month|year"),
        sure="(user|your|my|movie|star)?(ratings?|stars?)(value)?$",
    ),
    "timestamp": Names(
        "timestamp ratedat ratingtimestamp ratingdate daterated ratedon ratingtime watchedat watcheddate "
        "datewatched watchdate viewedat datetime date ts unixtime unixtimestamp timestampms timestamputc "
        "eventtime eventtimestamp reviewdate unixreviewtime updatedat createdat",
        _with_word("date|time|timestamp|tstamp|at|on|dt|ds|ts|day|when|seen|created|watched|viewed", _OTHER_DAYS),
    ),
    "event": Names("event", "(event|action|interaction|feedback|activity)(_?(type|name))?$|type$"),
    "progress": Names("progress", "completion|(progress|watch|view|play).*_(pct|percent|ratio)|(pct|percent)_"),
}
CATALOG_NAMES = {
    "movie": Names(f"{_ids_of(_MOVIES)} id {_MOVIES} {_OTHER_MOVIE_IDS}", "(.*_)?(id|uuid|slug|sku|key|code)$"),
    "title": Names(f"{_TITLES} name originaltitle movie film"),
    "year": Names("year releaseyear yearofrelease movieyear startyear releasedate released"),
    "genres": Names("genres genre categories category class listedin"),
    "hidden": Names("hidden ishidden"),
}
# Of attributes, which keep their own names too.
RELEASE_NAMES = "releasedate released releasedat releasedon datereleased premieredate premiered airdate firstairdate"
EPISODE_NAMES = {
    "parent": "parent parentid parenttconst showid seriesid",
    "season": "season seasonnumber seasonno",
    "episode": "episode episodenumber episodeno",
}
