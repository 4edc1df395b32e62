"""Just enough WebDriver BiDi to drive a stock Firefox, which Playwright can't."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from tests.support.site import eventually


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def open(self, address):
        self._send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._tab, wait="complete")

    def texts(self, selector):
        return [item["value"] for item in self._evaluate(f"{_all(selector)}.map((one) => one.textContent)")]

    def click(self, selector):
        """With the mouse, on the first match, once there is one."""
        element = self._first(selector)
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": element}}
        self._perform("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, text):
        self._perform("key", [{"type": way, "value": letter} for letter in text for way in ("keyDown", "keyUp")])

    def upload(self, selector, path):
        self._send("input.setFiles", context=self._tab, element=self._first(selector), files=[str(path)])

    def _first(self, selector):
        script = f"{_all(selector)}.slice(0, 1).map((one) => (one.scrollIntoView({{block: 'center'}}), one))"
        return {"sharedId": eventually(lambda: self._evaluate(script))[0]["sharedId"]}

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])

    def _evaluate(self, script):
        reply = self._send("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=False)
        return reply["result"]["value"]

    def _send(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        reply = json.loads(self._socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]


def _all(selector):
    """The matches in those parts of the page that are not waiting for the server."""
    return f"[...document.querySelectorAll({json.dumps(selector + ':not([aria-busy=true] *)')})]"


@contextmanager
def running_firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no Firefox on PATH")
    profile.mkdir()
    # It has no call to make elsewhere, and a click would miss a card that is sliding.
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true); user_pref("ui.prefersReducedMotion", 1);'
    )
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, env={"HOME": str(profile)}, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
