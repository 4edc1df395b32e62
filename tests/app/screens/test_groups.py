import pytest

from tests.support.cinema import FILMS, out_of_order, predicted
from tests.support.site import history, listed, ok, refusal

PAIR = ["Horror-0", "Romance-0"]


def night(client, users, **options):
    return client.post("/groups/recommendations", json={"users": users, **options})


def test_nobody_has_seen_a_movie_and_nobody_should_dislike_it(reader):
    stars = [predicted(reader, user, FILMS) for user in PAIR]
    unseen = set(FILMS).difference(*(history(reader, user) for user in PAIR))
    for lowest in (None, 3.4):
        eligible = [movie for movie in unseen if min(own[movie] for own in stars) >= (lowest or 3)]
        items = ok(night(reader, PAIR, n=1000, min_rating=lowest, explain=True))["items"]
        movies = [item["movie"] for item in items]
        assert sorted(movies) == sorted(eligible) != []
        assert not out_of_order(movies, eligible)
        assert [item["predicted_rating"] for item in items] == [min(own[movie] for own in stars) for movie in movies]
        assert listed(night(reader, PAIR[::-1], n=3, offset=2, min_rating=lowest)) == movies[2:5]


def test_a_majority_does_not_drown_one_member(reader):
    movies = listed(night(reader, ["Romance-0", *(f"Western-{number}" for number in range(3))], n=3))
    assert [FILMS[movie].genres for movie in movies] == ["Family"] * 3


def test_those_who_share_a_taste_get_it(reader):
    assert {FILMS[movie].genres for movie in listed(night(reader, ["Horror-0", "Horror-1"], n=3))} == {"Horror"}


def test_someone_who_hates_everything_does_not_empty_the_list(client):
    ratings = [{"user": "grump", "movie": movie, "rating": 1} for movie in list(FILMS)[::5]]
    ok(client.post("/ratings", json={"ratings": ratings}))
    assert len(listed(night(client, ["grump", "Romance-0"], n=5))) == 5


def test_an_unknown_member_has_no_say_and_is_named(reader):
    reply = ok(night(reader, [*PAIR, "nobody", PAIR[0]]))
    assert (reply["users"], reply["unknown_users"], reply["source"]) == ([*PAIR, "nobody"], ["nobody"], "personal")
    assert reply["items"] == ok(night(reader, PAIR))["items"]
    assert ok(night(reader, ["nobody", "no one"]))["source"] == "popular"


@pytest.mark.parametrize("users", [[], ["a"], ["a", "a"], list("abcdefghijk")])
def test_a_group_has_two_to_ten_members(reader, users):
    assert "users" in refusal(night(reader, users), 422)
