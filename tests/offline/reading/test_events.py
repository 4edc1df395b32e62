"""Plays, likes and the rest in a file."""

import pytest

from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.base.errors import InputError
from reelkin.data.events import Kind


def kinds(folder, content, *options):
    data = folder.read(content, *options).data
    history = data.ratings.history(0)
    return {data.movies[movie]: Kind(kind) for movie, kind in zip(history.movies, history.kinds, strict=True)}


def test_progress_says_what_a_play_means_for_taste(folder):
    shares = [0, 0.09, 0.1, 0.49, 0.5, 1]
    content = "user,movie,event,progress\n" + "".join(f"a,m{share},play,{share}\n" for share in shares)
    assert kinds(folder, content) == {
        "m0.1": Kind.STARTED,
        "m0.49": Kind.STARTED,
        "m0.5": Kind.WATCHED,
        "m1": Kind.WATCHED,
    }


@pytest.mark.parametrize(
    ("earlier", "later", "stars", "kind"),
    [
        ("1,,", ",,", 1, Kind.WATCHED),
        ("1,,", ",dismiss,", 1, Kind.WATCHED),
        ("1,play,0.01", ",play,", 1, Kind.WATCHED),
        ("1,,", ",like,", None, Kind.LIKED),
        (",like,", "2,rating,", 2, Kind.WATCHED),
        (",Dislike,", ",play,1", None, Kind.DISLIKED),
        (",play,0.9", ",play,0.2", None, Kind.WATCHED),
        (",play,0.2", ",save,", None, Kind.SAVED),
        ("1,play,0.2", ",unrate,", None, Kind.STARTED),
        (",save,", ",not_interested,", None, Kind.DISMISSED),
    ],
)
def test_a_pairs_events_give_one_kind(folder, earlier, later, stars, kind):
    content = f"user,movie,date,rating,event,progress\na,x,2024-02-02,{later}\na,x,2024-02-01,{earlier}\n"
    assert (folder.rows(content)[0][2], kinds(folder, content)) == (stars, {"x": kind})


@pytest.mark.parametrize(("name", "unit"), [("watched_pct", ""), ("progress", ""), ("completion", "%")])
def test_progress_may_be_a_percentage(folder, name, unit):
    content = f"user,movie,{name}\na,x,100{unit}\na,y,40{unit}\na,z,1{unit}\n"
    assert kinds(folder, content) == {"x": Kind.WATCHED, "y": Kind.STARTED}


@pytest.mark.parametrize(("row", "option"), [("share,1", "--event-column"), ("play,40", "--progress-column")])
def test_an_unknown_event_or_progress_is_refused_with_a_way_out(folder, row, option):
    content = f"user,movie,event,progress\na,x,like,1\na,y,play,0.5\na,z,{row}\n"
    assert "line 4" in folder.refusal(content)
    assert f"{option} -" in folder.refusal(content)
    assert len(folder.rows(content, option, "-")) == 3


def test_only_the_value_of_a_rating_event_is_a_rating(folder):
    content = "USER_ID,ITEM_ID,EVENT_TYPE,EVENT_VALUE\na,x,watch,0.8\na,y,rating,4\n"
    assert [row[2] for row in folder.rows(content)] == [None, 4]


def test_the_summary_counts_events(folder):
    summary = folder.summary("user,movie,event\na,x,like\nb,x,like\nb,y,save\n")
    assert (summary["Events"], summary["Ratings"]) == ("2 liked, 1 saved", "3 by 2 users of 2 movies")


def test_a_false_liked_flag_in_a_log_is_a_plain_watch(folder):
    watched = {"x": Kind.WATCHED, "y": Kind.WATCHED, "z": Kind.LIKED}
    assert kinds(folder, "user,movie,completion,liked\na,x,100,0\na,y,90,0\na,z,100,1\n") == watched
    assert kinds(folder, content := "user,movie,favorite\na,x,no\na,y,no\na,z,yes\n") == watched
    assert [row[2] for row in folder.rows(content, "--rating-column", "favorite")] == [0, 0, 1]


def test_saves_alone_are_refused_as_too_little(folder):
    with pytest.raises(InputError, match="nobody has watched"):
        fit_model(folder.read("user,movie,event\na,x,save\nb,y,dismiss\n").data, FitOptions())
