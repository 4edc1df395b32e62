"""What each kernel costs to compile, for a build of the sample and a server's warm-up: `python -m benchmarks.kernels`.

It also renews the list of calls from which `offline.compute.precompile` works.
"""

import json
import os
import runpy
import sys
import tempfile
import time
from collections import Counter

from numba.core import event


class Recorder(event.Listener):
    def __init__(self):
        self.calls, self.seconds = [], Counter()  # those from Python, and each kernel's time without those it calls
        self._running, self._since = [], 0.0

    def on_start(self, started):
        self._charge()
        function = started.data["dispatcher"].py_func
        name = f"{function.__module__}:{function.__qualname__}"
        if not self._running:
            self.calls.append((name, started.data["args"]))
        self._running.append(name)

    def on_end(self, _ended):
        self._charge()
        self._running.pop()

    def _charge(self):
        if self._running:
            self.seconds[self._running[-1]] += time.thread_time() - self._since
        self._since = time.thread_time()


def main():
    with tempfile.TemporaryDirectory() as folder, event.install_listener("numba:compile", recorder := Recorder()):
        os.environ["NUMBA_CACHE_DIR"] = folder  # before any kernel is imported
        from offline import build_index
        from offline.compute.precompile import CALLS, describe, restore

        CALLS.write_text("")
        build_index.main(["--out", f"{folder}/models"])
        sys.argv[1:] = [f"{folder}/models"]
        runpy.run_module("app.serving.warmup", run_name="__main__")
    assert all(restore(describe(kind)) == kind for _, arguments in recorder.calls for kind in arguments)
    calls = ([name, list(map(describe, arguments))] for name, arguments in reversed(recorder.calls))
    CALLS.write_text("".join(f"{json.dumps(call)}\n" for call in calls))
    print(f"\n{recorder.seconds.total():5.1f} s of compiling, of which:")
    for name, seconds in recorder.seconds.most_common(20):
        print(f"{seconds:5.1f} s {name}")


if __name__ == "__main__":
    main()
