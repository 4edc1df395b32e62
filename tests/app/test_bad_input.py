import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reelkin.base.errors import InputError
from reelkin.base.ids import clean_id
from tests.support.site import ok, refusal


@pytest.mark.parametrize(
    ("address", "field"),
    [
        ("/users/s0/recommendations?n=0", "n"),
        ("/users/s0/recommendations?n=ten", "n"),
        ("/users/s0/recommendations?n=1001", "n"),
        ("/users/s0/recommendations?n=500&offset=501", "offset"),
        ("/users/s0/recommendations?offset=991", "offset"),
        ("/users/s0/recommendations?diversity=nan", "diversity"),
        ("/users/s0/recommendations?year_from=" + "9" * 400, "year_from"),
        ("/users/s0/recommendations?exclude=a&exclude=..", "exclude[1]"),
        ("/users/s0/recommendations?genre=%ff", "query"),
        ("/users/%ff/recommendations", "user"),
        ("/users/%2e%2e/recommendations", "user"),
        ("/users/a%00b/ratings", "user"),
        ("/movies/" + "x" * 129, "movie"),
        ("/predict?user=s0", "movie"),
        ("/predict?user=%20&movie=7", "user"),
    ],
)
def test_a_bad_address_names_the_field(reader, address, field):
    response = reader.get(address)
    assert refusal(response, 422).startswith(f"{field}: ")
    assert [fault["field"] for fault in response.json()["errors"]] == [field]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"", "ratings"),
        (b"{", "body"),
        (b"[]", "body"),
        (b"\xff\xfe", "body"),
        (b"[" * 100_000, "body"),
        (b'{"ratings": [], "n": "5"}', "n"),
        (b'{"ratings": [], "count": 5}', "count"),
        (b'{"ratings": [{"movie": "\\ud800"}]}', "body"),
        (b'{"ratings": [{"movie": true}]}', "ratings[0].movie"),
        (b'{"ratings": [{"movie": "7", "stars": 4}]}', "ratings[0].stars"),
        (b'{"ratings": [{"movie": "7", "rating": NaN}]}', "ratings[0].rating"),
        (b'{"ratings": [{"movie": "7", "rating": 1e300}]}', "ratings[0].rating"),
        (b'{"ratings": [{"movie": "7", "rating": true}]}', "ratings[0].rating"),
        (b'{"ratings": [{"movie": "7"}, {"movie": "7", "rating": 6}]}', "ratings[1].rating"),
        (b'{"ratings": [{"movie": "7", "timestamp": "yesterday"}]}', "ratings[0].timestamp"),
        (b'{"ratings": [{"movie": "7", "timestamp": "20240501"}]}', "ratings[0].timestamp"),
        (b'{"ratings": [{"movie": "7", "timestamp": "9999-01-01T00:00:00Z"}]}', "ratings[0].timestamp"),
        (b'{"ratings": [{"movie": "7", "timestamp": 1700000000000}]}', "ratings[0].timestamp"),
    ],
    ids=lambda value: repr(value[:60]),
)
def test_a_bad_body_names_the_field(reader, body, field):
    assert refusal(reader.post("/recommendations", content=body), 422).startswith(f"{field}: ")


@pytest.mark.parametrize(
    ("path", "name", "entry"),
    [
        ("/recommendations", "ratings", {"movie": "7"}),
        ("/ratings", "ratings", {"user": "u", "movie": "7"}),
        ("/predict", "pairs", {"user": "s0", "movie": "7"}),
    ],
)
def test_a_request_holds_up_to_20000_entries(client, path, name, entry):
    ok(client.post(path, json={name: [entry] * 20_000}))
    assert "20000" in refusal(client.post(path, json={name: [entry] * 20_001}), 422)


def test_a_body_holds_up_to_4_mb_whether_or_not_its_length_is_declared(reader):
    largest = b'{"ratings": []}'.ljust(4 << 20)
    ok(reader.post("/recommendations", content=largest))
    for content in (largest + b" ", iter([largest, b" "])):
        assert "4 MB" in refusal(reader.post("/recommendations", content=content), 413)


def test_unknown_paths_and_methods_get_problem_documents(reader):
    assert "/docs" in refusal(reader.get("/nowhere"), 404)
    refusal(reader.get("/users%2Fs0/recommendations"), 404)
    refusal(response := reader.post("/movies/7"), 405)
    assert response.headers["allow"] == "GET, HEAD, PUT"
    assert reader.head("/healthz").status_code == 200


@given(
    st.text(st.sampled_from(". a\t\n\x00\x7f\x85\xa0é/") | st.characters(min_codepoint=32, codec="utf-8"), max_size=5)
)
@example("...")
@example(" .. ")
@example(" " + "é" * 128)
@example("é" * 129)
def test_the_server_and_the_build_accept_the_same_ids(reader, text):
    response = reader.post("/recommendations", json={"ratings": [{"movie": text}]})
    try:
        expected = clean_id(text)
    except InputError:
        refusal(response, 422)
    else:
        assert ok(response)["unknown_movies"] == ([] if expected == "7" else [expected])
