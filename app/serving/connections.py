"""The HTTP connections of `reelkin serve`: uvicorn's own, made to ignore upgrades and to give up on silent callers."""

import asyncio

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_PATIENCE_SECONDS = 10


class Connection(HttpToolsProtocol):
    """Java's client and `curl --http2` offer `Upgrade: h2c`, after which httptools does not read the request's body.

    Such a request is parsed again without the offer, which a server is free to ignore (RFC 9110, section 7.8).
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch(was_waiting=True)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watching.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(b"")  # which stops the keep-alive timer
        while data:
            try:
                self.parser.feed_data(data)
                return
            except HttpParserUpgrade as upgrade:
                if self.parser.get_method() == b"CONNECT":  # an upgrade, whatever its headers say
                    break
                data = self._head_without_offer() + data[upgrade.args[0] :]
                self.parser = HttpRequestParser(self)
            except HttpParserError:
                break
        self.send_400_response("Invalid HTTP request received.")

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _head_without_offer(self) -> bytes:
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"", b""])

    def _watch(self, *, was_waiting: bool) -> None:
        """Closes the connection if the app has had no request from it between two looks.

        uvicorn waits for ever for headers, or for the rest of a body that it has already refused.
        """
        cycle = self.cycle

        def look() -> None:
            if was_waiting and self.cycle is cycle:
                self.transport.close()
            else:
                self._watch(was_waiting=self.cycle.response_complete)

        self._watching = self.loop.call_later(max(_PATIENCE_SECONDS, self.timeout_keep_alive), look)
