"""Continue watching, what comes next, the watchlist and the other rows that follow a viewer's playback."""

import random
import time
from unittest import mock

import polars as pl
import pytest

from tests.support.cinema import FILMS, predicted
from tests.support.commands import run
from tests.support.site import SECRET, THEN, Site, listed, ok, refusal, token

DAY, NOW = 86_400, time.time()
# Episode 3 of the first season is missing, and the ids do not sort as the episodes do.
EPISODES = {"z": (1, 1), "y": (1, 2), "x": (1, 4), "w": (1, 10), "special": (0, 1), "v": (2, 1), "u": (2, 2)}
NEW_SEASON = NOW + 365 * DAY


@pytest.fixture(scope="module")
def service(cinema, tmp_path_factory):
    """The cinema with two shows, which have no genres: horror fans play Crypt, and the fans of westerns Ranch."""
    site, rng = Site(tmp_path_factory.mktemp("service"), token_secret=SECRET), random.Random(0)
    movies, plays = [film._asdict() for film in FILMS.values()], []
    for show, fans in (("Crypt", "Horror"), ("Ranch", "Western")):
        movies.append({"movie": show, "title": show, "year": 2019, "regions": "US" if show == "Ranch" else "DE|US"})
        for name, (season, episode) in EPISODES.items():
            date = time.strftime("%F", time.gmtime(NEW_SEASON)) if name == "v" else None
            place = {"parent": show, "season": season, "episode": episode, "release_date": date}
            movies.append({"movie": f"{show}-{name}", "title": f"Crypt {name}", **place})
        for number in range(5, 60):
            start = THEN + 3600 * rng.randrange(6000)
            plays += [(f"{fans}-{number}", f"{show}-{name}", start + at, 1.0) for at, name in enumerate("zy")]
    plays.append(("Romance-0", "Ranch-x", THEN, 0.35))
    tables = (
        pl.read_csv(cinema.path / "ratings.csv"),
        pl.DataFrame(plays, ["user", "movie", "timestamp", "progress"], orient="row"),
        pl.DataFrame([{"user": "Western-0", "movie": "Crypt-special", "timestamp": THEN, "event": "save"}]),
    )
    pl.concat(tables, how="diagonal").write_csv(site.path / "ratings.csv")
    pl.DataFrame(movies, infer_schema_length=None).write_csv(site.path / "movies.csv")
    run(site, "build", "--ratings", site.path / "ratings.csv", "--movies", site.path / "movies.csv")
    with site.client() as client:
        yield client


def play(movie, progress=1, days_ago=0):
    return {"movie": movie, "type": "play", "progress": progress, "timestamp": NOW - DAY * days_ago}


def event(movie, kind, days_ago=0):
    return {"movie": movie, "type": kind, "timestamp": NOW - DAY * days_ago}


def send(client, user, *events):
    ok(client.post("/events", json={"events": [{"user": user, **one} for one in events]}))


def items(client, user, kind, **options):
    rows = ok(client.post(f"/users/{user}/home", json={"rows": [{"kind": kind}], **options}))["rows"]
    return rows[0]["items"] if rows else []


def row(client, user, kind, **options):
    return [item["movie"] for item in items(client, user, kind, **options)]


def days(*names):
    return [play(f"Crypt-{name}", days_ago=len(names) - at) for at, name in enumerate(names)]


CONTINUED = {
    "films": (
        [play("Family1", 0.35, 3), play("Family2", 0.02, 2), play("Family3", 0.95), play("Family1", 0.55, 1)],
        [("Family1", 0.55), ("Family2", 0.02)],
    ),
    "a rewatch of a film": ([play("Family1", 1, 90), play("Family1", 0.2)], [("Family1", 0.2)]),
    "dismissed": ([play("Family1", 0.5, 1), event("Family1", "dismiss"), *days("z"), event("Crypt", "dismiss")], []),
    "a dismissed episode": ([*days("z"), event("Crypt-y", "dismiss")], []),
    "played again": ([event("Crypt", "dismiss", 9), *days("z")], [("Crypt-y", 0)]),
    "a gap": (days("z", "y"), [("Crypt-x", 0)]),
    "ten follows four": (days("x"), [("Crypt-w", 0)]),
    "autoplay": ([play("Crypt-z", 0.85, 1), play("Crypt-y", 0.01)], [("Crypt-y", 0.01)]),
    "all at one time": ([play("Crypt-y"), play("Crypt-z")], [("Crypt-x", 0)]),
    "back to a missed one": (days("z", "x", "y"), [("Crypt-w", 0)]),
    "a finished special": (days("z", "special"), [("Crypt-y", 0)]),
    "an unfinished special": ([*days("z"), play("Crypt-special", 0.5)], [("Crypt-special", 0.5)]),
    "caught up": (days("z", "y", "x", "w"), []),
    "the show itself": ([play("Crypt", 0.2)], [("Crypt-z", 0)]),
    "all over again": ([*days("z", "y", "x", "w", "v", "u"), play("Crypt-z")], [("Crypt-y", 0)]),
}


@pytest.mark.parametrize("case", CONTINUED)
def test_what_there_is_to_continue_is_the_same_for_a_user_and_a_visitor(service, case):
    events, expected = CONTINUED[case]
    send(service, case, *events)
    stored = items(service, case, "continue")
    assert [(item["movie"], item["progress"]) for item in stored] == expected
    rows = ok(service.post("/home", json={"ratings": events}))["rows"]
    assert (rows[0]["items"] if rows[0]["kind"] == "continue" else []) == stored


def test_an_episode_from_the_build_says_where_it_belongs_and_obeys_its_shows_filters(service):
    (item,) = items(service, "Romance-0", "continue", fields=["regions"], explain=True)
    expected = {"movie": "Ranch-x", "progress": 0.35, "season": 1, "episode": 4, "attributes": {"regions": ["US"]}}
    assert item.items() >= expected.items()
    assert (item["show"]["movie"], item["show"]["title"]) == ("Ranch", "Ranch")
    for options in ({"where": {"regions": "DE"}}, {"exclude": ["Ranch"]}, {"offset": 1}):
        assert not row(service, "Romance-0", "continue", **options)
    german = token("germany", where={"regions": "DE"})
    for movie, status in (("Crypt-z", 200), ("Ranch-z", 404)):
        body = {"events": [{"user": "germany", "movie": movie, "type": "play", "progress": 0.5}]}
        assert service.post("/events", json=body, headers=german).status_code == status


def test_a_new_season_comes_back_first_a_year_after_the_viewer_caught_up(service):
    send(service, "patient", *days("z", "y", "x", "w"), play("Family1", 0.3))
    assert row(service, "patient", "continue") == ["Family1"]
    assert "Crypt-" not in "".join(listed(service.get("/users/patient/next?after=Crypt-w")))
    with mock.patch("app.serving.context.time", mock.Mock(wraps=time, time=lambda: NEW_SEASON + DAY)):
        assert row(service, "patient", "continue") == ["Crypt-v", "Family1"]
        assert listed(service.get("/users/patient/next?after=Crypt-w"))[0] == "Crypt-v"


def test_plays_of_episodes_teach_the_model_about_the_show_and_no_list_holds_one(service):
    assert "Crypt" in listed(service.get("/users/Horror-0/recommendations?n=5"))
    send(service, "ranch-hand", play("Ranch-z", days_ago=1), play("Ranch-y"))
    taught = listed(service.get("/users/ranch-hand/recommendations?n=1000"))
    assert sum(movie.startswith("Western") for movie in taught[:10]) >= 7
    assert set(taught) == {*FILMS, "Crypt"}
    assert listed(service.get("/movies?q=crypt")) == ["Crypt"]
    live = service.app.state.service.follower.live
    assert not len(live.model.details.vector(live.catalog.row("Crypt-z"))[0]), "or episodes would outweigh the titles"
    assert listed(service.get("/movies/Ranch-z/similar")) == listed(service.get("/movies/Ranch/similar"))
    assert len(set(predicted(service, "Horror-0", ["Crypt", "Crypt-z"]).values())) == 1


def test_next_is_the_following_episode_or_unseen_part_and_then_what_suits_the_user(service):
    def after(user, movie, **query):
        return listed(service.get(f"/users/{user}/next", params={"after": movie, **query}))

    whole = after("Horror-7", "Crypt-y")
    assert whole[0] == "Crypt-x"
    assert sum(movie.startswith("Horror") for movie in whole[1:]) >= 7
    assert after("Horror-7", "Crypt-y", n=3) + after("Horror-7", "Crypt-y", offset=3, n=7) == whole

    send(service, "saga", play("Horror6", days_ago=2), play("Horror4", days_ago=1))  # the parts are 6, 4, 2 and 0
    assert after("saga", "Horror6")[0] == "Horror2"
    assert after("saga", "Horror6", where='{"regions": "DE"}')[0] == "Horror0"
    for fan in ("Horror", "Romance"):
        own = [movie for movie in after(f"{fan}-1", "Family3") if not movie.startswith("Family")]
        assert all(movie.startswith((fan, "Crypt")) for movie in own)
    assert "after" in refusal(service.get("/users/saga/next?after=nothing"), 404)


@pytest.mark.parametrize(
    ("user", "events", "expected"),
    [
        ("unstarted", days("special"), [("Crypt-z", 0)]),
        ("midway", [*days("z"), play("Crypt-y", 0.4)], [("Crypt-y", 0.4)]),
        ("between", days("z", "y"), [("Crypt-x", 0)]),
        ("through", days("u"), []),
    ],
)
def test_next_after_a_show_is_the_episode_to_go_on_with(service, user, events, expected):
    send(service, user, *events, play("Ranch-z", 0.5))
    found = ok(service.get(f"/users/{user}/next?after=Crypt"))["items"]
    assert [(item["movie"], item["progress"]) for item in found if "show" in item] == expected


def test_a_show_leaves_the_watchlist_with_its_last_episode_and_can_be_saved_again(service):
    events = []
    for more, expected in (
        ([event("Ranch", "save", 9), event("Crypt", "save", 9), play("Crypt-z", 1, 8)], {"Crypt", "Ranch"}),
        ([play("Crypt-u", 0.95, 7)], {"Ranch"}),
        ([event("Crypt", "save", 6), play("Crypt-u", 0.2, 5)], {"Crypt", "Ranch"}),
    ):
        send(service, "binger", *more)
        events += more
        [visitors] = ok(service.post("/home", json={"ratings": events, "rows": [{"kind": "saved"}]}))["rows"]
        assert set(row(service, "binger", "saved")) == {item["movie"] for item in visitors["items"]} == expected
        held = ok(service.get("/users/binger/ratings"))["items"]
        assert {item["movie"] for item in held if item.get("saved")} == expected
        assert ("saved" in ok(service.put("/users/binger/ratings/Crypt", json={"rating": 4}))) == ("Crypt" in expected)


def test_those_who_saved_an_episode_lead_its_shows_audience(service):
    send(service, "eager", event("Crypt-x", "save", 1))
    send(service, "fickle", event("Crypt-x", "save", 2), event("Crypt-x", "unsave", 1))
    send(service, "Horror-9", event("Crypt-x", "save"))  # who has seen the show
    found = [item["user"] for item in ok(service.get("/movies/Crypt/audience?n=1000"))["items"]]
    assert set(found[:2]) == {"eager", "Western-0"}
    assert not {"fickle", "Horror-9"} & set(found)


def test_the_watchlist_is_ranked_and_on_the_usual_page_once(service):
    saves = "Horror45", "Romance47", "Ranch-z", "Romance48"
    for movie in saves:
        ok(service.delete(f"/users/Romance-2/ratings/{movie}"))
    send(service, "Romance-2", *(event(movie, "save") for movie in saves), event("Romance48", "unsave", -0.01))
    watchlist = row(service, "Romance-2", "saved")
    assert (watchlist[0], set(watchlist)) == ("Romance47", {"Horror45", "Romance47", "Ranch"})
    send(service, "Romance-2", play("Horror45", 0.3, -0.01))
    rows = {
        one["kind"]: [item["movie"] for item in one["items"]]
        for one in ok(service.get("/users/Romance-2/home"))["rows"]
    }
    assert list(rows)[:3] == ["continue", "for_you", "saved"]
    assert (rows["continue"], rows["saved"]) == (["Horror45"], ["Romance47", "Ranch"])


def test_again_has_what_was_loved_or_rewatched_and_not_seen_lately(service):
    rated = {"Family1": (5, 400), "Family2": (5, 100), "Family3": (3, 400), "Family4": (5, 2), "Family5": (1, 400)}
    rated |= {"Family7": (5, 400), "Family8": (5, 400)}
    ratings = [{"movie": movie, "rating": stars, "timestamp": NOW - DAY * ago} for movie, (stars, ago) in rated.items()]
    rewatches = [play(movie, 1, ago) for movie in ("Family5", "Family6", "Crypt-z") for ago in (300, 200)]
    ok(service.post("/ratings", json={"ratings": [{"user": "nostalgic", **one} for one in ratings]}))
    send(service, "nostalgic", *rewatches, play("Family7", 1, 3), event("Family8", "dismiss"))
    found = row(service, "nostalgic", "again")
    assert (set(found[:2]), found[2:]) == ({"Family6", "Crypt"}, ["Family1", "Family2"])


def test_include_seen_ranks_any_set_but_for_what_was_dismissed(service):
    for user in ("Horror-3", "Horror-4"):
        seen = [item["movie"] for item in ok(service.get(f"/users/{user}/ratings"))["items"]]
        if user == "Horror-4":
            send(service, user, event(seen.pop(), "dismiss"))
        ranked = listed(service.post(f"/users/{user}/recommendations", json={"include_seen": True, "n": 1000}))
        assert len(ranked) == len(FILMS) + 2 - (user == "Horror-4")
        assert set(seen) & set(ranked[:10])
        assert not any(movie.startswith(("Western", "Romance")) for movie in ranked[:20])
        assert set(row(service, user, "for_you", only=seen, n=200, include_seen=True)) == set(seen)


def test_upcoming_is_ranked_for_the_viewer_and_keeps_what_they_saved(site):
    films = [("Western", "2135-01-01"), ("Horror", "2137-01-01"), ("Romance", "2136-01-01")]
    with site.client() as client:
        for genre, date in films:
            film = {"title": f"{genre} story", "year": int(date[:4]), "genres": [genre]}
            ok(client.put(f"/movies/{genre}", json=film | {"attributes": {"release_date": date}}))
        assert row(client, "nobody", "upcoming") == ["Western", "Romance", "Horror"]
        assert [row(client, f"{genre}-1", "upcoming")[0] for genre, _ in films] == [genre for genre, _ in films]
        send(client, "Horror-1", event("Horror", "save"), event("Western", "dismiss"))
        assert (row(client, "Horror-1", "upcoming"), row(client, "Horror-1", "saved")) == (["Horror", "Romance"], [])


@pytest.mark.parametrize(("user", "before"), [("keen", event("Horror4", "save")), ("curious", play("Horror4", 0.25))])
def test_next_does_not_skip_a_part_that_was_only_saved_or_started(service, user, before):
    send(service, user, before, play("Horror6"))
    first = ok(service.get(f"/users/{user}/next?after=Horror6"))["items"][0]
    assert (first["movie"], first["progress"]) == ("Horror4", before.get("progress", 0))


def test_next_gives_no_reason_that_the_filters_forbid(service):
    def causes(region):
        query = {"after": "Horror2", "explain": True, "where": f'{{"regions": "{region}"}}'}
        found = ok(service.get("/users/Horror-7/next", params=query))["items"]
        return {cause["movie"] for item in found for cause in item["because"]}

    assert (causes("US"), causes("DE")) == ({"Horror2"}, set())


def test_a_row_that_follows_from_an_episode_follows_from_its_show(service):
    def because(movie):
        return ok(service.post("/home", json={"rows": [{"kind": "because", "movie": movie}]}))["rows"]

    assert because("Ranch-z") == because("Ranch") != []


def test_a_start_is_no_sign_of_taste_on_any_route(service):
    def answers(user):
        search = ok(service.get("/movies", params={"q": "story", "user": user}))["items"]
        prediction = ok(service.get("/predict", params={"user": user, "movie": "Horror30"}))
        return search, ok(service.get(f"/users/{user}/neighbors")), prediction | {"user": None}

    send(service, "zapper", play("Horror1", 0.3), play("Horror3", 0.2))
    assert answers("zapper") == answers("nobody")
