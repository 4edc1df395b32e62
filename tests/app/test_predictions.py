import random

import numpy as np
import pytest

from reelkin.recommend import predict as prediction
from tests.support.site import RATED, Site, listed, ok, planted_ratings, refusal


def predict(client, user, movie):
    return client.get("/predict", params={"user": user, "movie": movie})


def test_a_stored_user_gets_the_models_prediction(reader, model, stored_viewer):
    reply = ok(predict(reader, "s0", "space5"))
    expected = prediction.predict(model, stored_viewer("s0"), np.array([model.data.movies.row("space5")], np.int32))
    assert (reply["user"], reply["movie"], reply["source"]) == ("s0", "space5", "personal")
    assert (reply["rating"], reply["neighbors"]) == pytest.approx((expected.ratings[0], expected.neighbors[0]))


@pytest.mark.parametrize(("user", "movie"), [("nobody", "space5"), ("nobody", "unrated")])
def test_the_baseline_answers_for_an_unknown_user(reader, user, movie):
    reply = ok(predict(reader, user, movie))
    assert (reply["source"], reply["neighbors"]) == ("baseline", 0)
    assert 1.1 <= reply["rating"] <= 4.9


def test_an_unrated_movie_is_predicted_from_its_details(reader):
    reply = ok(predict(reader, "s0", "unrated"))
    assert (reply["source"], reply["neighbors"]) == ("personal", 0)


def test_an_unknown_movie_is_refused(reader):
    assert refusal(predict(reader, "s0", "nope"), 404) == "movie: there is no movie 'nope'"


@pytest.mark.parametrize("size", [0, 8, 100])
def test_a_batch_gives_the_single_answers_in_order(reader, size):
    rng = random.Random(size)
    users, movies = ["s0", "w1", "nobody", 7], [*RATED[:5], "unrated", "nope", 7]
    pairs = [{"user": rng.choice(users), "movie": rng.choice(movies)} for _ in range(size)]
    predictions = ok(reader.post("/predict", json={"pairs": pairs}))["predictions"]
    for pair, answer in zip(pairs, predictions, strict=True):
        if pair["movie"] == "nope":
            assert (answer["user"], answer["rating"]) == (str(pair["user"]), None)
        else:
            assert answer == pytest.approx(ok(predict(reader, **pair)), abs=1e-4)


def test_watches_alone_recommend_and_say_why_they_cannot_predict(tmp_path):
    site = Site(tmp_path)
    site.build(rows=[(user, movie, "", time) for user, movie, _, time in planted_ratings()])
    with site.client() as client:
        items = ok(client.get("/users/s0/recommendations", params={"explain": True}))["items"]
        assert [item["predicted_rating"] for item in items] == [None] * 10
        assert "no ratings" in refusal(predict(client, "s0", "space0"), 409)
        assert "no ratings" in refusal(client.post("/predict", json={"pairs": [{"user": "s0", "movie": "7"}]}), 409)
        assert "no scale" in refusal(client.put("/users/new/ratings/space0", json={"rating": 4}), 422)
        ok(client.put("/users/new/ratings/space0"))
        assert "space0" not in listed(client.get("/users/new/recommendations", params={"n": 100}))
