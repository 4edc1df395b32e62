import subprocess
import sys

# In a process of its own, since this one has loaded every kernel already.
SCRIPT = """
import gc, pathlib, sys
from numba.core.dispatcher import Dispatcher
from tests.support.site import Site, ok, send_examples

def loaded():
    kernels = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
    return {f"{kernel.__name__} {at}" for kernel in kernels for at in range(len(kernel.signatures))}

with Site(pathlib.Path(sys.argv[1])).client() as client:
    warm = loaded()
    assert warm
    for _ in range(2):  # before the examples' writes, and after them
        list(send_examples(client))
        for path in ("/users/s0/recommendations", "/users/new/recommendations", "/movies/space0/similar"):
            for query in ("", "explain=true", "genre=Western", "diversity=1", "n=300", "min_rating=3"):
                ok(client.get(f"{path}?{query}"))
        ok(client.put("/movies/fresh", json={"title": "Fresh", "genres": ["Western"]}))
        for user, movie in (("s0", "fresh"), ("s0", "western1"), ("new", "space0")):
            ok(client.put(f"/users/{user}/ratings/{movie}", json={"rating": 4}))
            ok(client.get("/predict", params={"user": user, "movie": movie}))
        ok(client.get("/movies/fresh/similar"))
        ok(client.delete("/users/w0"))
    print(*sorted(loaded() - warm), sep="\\n", end="")
"""


def test_once_a_server_is_ready_no_request_waits_for_a_kernel(site):
    result = subprocess.run([sys.executable, "-c", SCRIPT, site.path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert not result.stdout, result.stdout
