"""What one caller can cost: long work leaves the event loop, and too much of it is refused."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing.connection import wait

import pytest

from app.serving.context import Anyone
from tests.support.site import RATED, client_of, eventually, ok, refusal

SECOND = 1_000_000
RATINGS = [{"movie": movie} for movie in RATED[:5]]


@pytest.mark.parametrize(
    ("method", "address", "body", "is_long"),
    [
        ("GET", "/users/s0/recommendations", None, False),
        ("GET", "/users/s0/recommendations?n=1000", None, True),
        ("GET", "/users/s0/recommendations?explain=true", None, True),
        ("POST", "/recommendations", {"ratings": RATINGS}, False),
        ("POST", "/recommendations", {"ratings": RATINGS, "n": 1000}, True),
        ("GET", "/predict?user=s0&movie=7", None, False),
        ("POST", "/predict", {"pairs": [{"user": "s0", "movie": "7"}]}, False),
        ("POST", "/predict", {"pairs": [{"user": "s0", "movie": "7"}] * 500}, True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_work_runs_once_and_on_the_event_loop_only_if_it_is_short(reader, monkeypatch, method, address, body, is_long):
    loop_thread, threads = reader.portal.call(threading.get_ident), []
    monkeypatch.setattr(
        reader.app.state.service.metrics, "count_answer", lambda *_: threads.append(threading.get_ident())
    )
    reply = ok(reader.request(method, address, json=body))
    assert len(threads) == len(reply.get("predictions", [reply]))
    assert (loop_thread not in threads) == is_long


def test_a_list_from_a_large_catalog_leaves_the_event_loop(client, monkeypatch):
    loop_thread, threads = client.portal.call(threading.get_ident), []
    service = client.app.state.service
    monkeypatch.setattr(service.metrics, "count_answer", lambda *_: threads.append(threading.get_ident()))
    ok(client.get("/users/s0/recommendations"))
    for number in range(200_000):
        service.follower.live.catalog.reserve(f"more{number}")
    ok(client.get("/users/s0/recommendations"))
    assert [thread == loop_thread for thread in threads] == [True, False]


@pytest.fixture
def slow(built):
    """A client of an app with the route /slow, whose work says what it costs and lasts until it is released."""
    app, release, asked, started = built.app(), threading.Event(), [], []

    def work(name):
        started.append(name)
        release.wait(30)

    @app.get("/slow")
    async def run_slowly(context: Anyone, cost: int, name: str = ""):
        asked.append(name)
        await context.run(cost, work, name)

    with client_of(app) as client, ThreadPoolExecutor(8) as client.pool:
        client.release, client.asked, client.started = release, asked, started
        try:
            yield client
        finally:
            release.set()


def test_short_requests_are_answered_while_long_ones_fill_the_queue(slow):
    assert "too much work" in refusal(slow.get("/slow", params={"cost": 100 * SECOND}), 422)
    slow.asked.clear()
    waiting = [slow.pool.submit(slow.get, "/slow", params={"cost": SECOND}) for _ in range(2)]
    eventually(lambda: len(slow.asked) == 2)
    refusal(slow.get("/slow", params={"cost": SECOND}, headers={"Authorization": ""}), 503)
    slow.asked.pop()
    waiting += [slow.pool.submit(slow.get, "/slow", params={"cost": SECOND}) for _ in range(3)]
    eventually(lambda: len(slow.asked) == 5)
    assert "busy" in refusal(slow.get("/slow", params={"cost": SECOND}), 503)
    ok(slow.get("/users/s0/recommendations"))
    slow.release.set()
    assert [request.result().status_code for request in waiting] == [200] * 5
    ok(slow.get("/slow", params={"cost": SECOND}))


def test_work_is_not_started_for_a_caller_who_has_gone(slow):
    async def gone():
        return {"type": "http.disconnect"}

    async def ignore(_message):
        pass

    slow.release.set()
    scope = {"type": "http", "method": "GET", "path": "/slow", "raw_path": b"/slow", "headers": []}
    slow.portal.call(slow.app, scope | {"query_string": b"cost=500000&name=gone"}, gone, ignore)
    ok(slow.get("/slow?cost=500000&name=here"))
    assert (slow.asked, slow.started) == (["gone", "here"], ["here"])


@pytest.mark.parametrize(("path", "name"), [("/recommendations", "ratings"), ("/predict", "pairs")])
def test_a_body_of_very_many_unknown_fields_is_refused_as_a_whole(reader, path, name):
    fields = dict.fromkeys(map(str, range(5_000)), 0)
    for body in (fields, {name: [fields]}):
        assert refusal(reader.post(path, json=body), 422) == "body: an object can have at most 1,000 fields"
    assert "200,000 values" in refusal(reader.post(path, json={name: [0] * 200_002}), 422)


def test_stalled_uploads_hold_bounded_memory_and_do_not_block_shutdown(site):
    head = b"POST /recommendations HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (4 << 20)
    site.settings["public_reads"] = True
    with site.server(constants={"app.serving.reading._BODY_SECONDS": 4}) as client, ExitStack() as stack:
        address = (client.base_url.host, client.base_url.port)
        uploads = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(12)]
        for upload in uploads:
            upload.sendall(head + b" " * (3 << 20))
        eventually(lambda: wait(uploads, 0))
        ok(client.post("/recommendations", json={"ratings": RATINGS}))
        client.process.terminate()
        statuses = [int(upload.recv(12)[-3:]) for upload in uploads]
        client.process.join(20)
        assert not client.process.is_alive()
    assert set(statuses) == {408, 503}
    assert statuses.count(408) * 3 <= 32  # MB
