"""Bytes to text, in blocks of whole lines, so that memory does not grow with a file."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import charset_normalizer
import numpy as np

from offline.reading.sources import Source
from reelkin.base.errors import InputError

MAX_LINE_LENGTH = 1_000_000
BLOCK_LENGTH = 8_000_000

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1_000_000


class Block(NamedTuple):
    """UTF-8 lines that each end in a line feed."""

    data: bytes
    first_line: int
    line_count: int

    def lines(self, limit: int = -1) -> list[str]:
        return [line.decode() for line in self.data.split(b"\n", limit)[:-1]]


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """A byte that does not decode becomes a surrogate, wherever the encoding allows that."""
    encoding = encoding or _guess_encoding(source)
    with source.open() as stream, io.TextIOWrapper(stream, encoding, errors="surrogateescape") as file:
        try:
            yield file
        except UnicodeError:
            raise InputError(f"{source}: the text is not {encoding}; name its --encoding") from None


def read_blocks(source: Source, encoding: str | None) -> Iterator[Block]:
    line, size = 1, 0
    with open_text(source, encoding) as file:
        while text := _next_text(file).removeprefix("\ufeff"):
            source.check_size(size := size + len(text))
            _check_line_lengths(text, source, line)
            try:
                data = (text if text.endswith("\n") else text + "\n").encode()
            except UnicodeEncodeError as error:
                line += text.count("\n", 0, error.start)
                raise InputError(
                    f"{source}, line {line}: the text is not {file.encoding}; name its --encoding"
                ) from None
            count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            yield Block(data, line, count)
            line += count


def _guess_encoding(source: Source) -> str:
    with source.open() as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # half a character is no evidence against UTF-8
    # Ids and numbers look like no language, so of the encodings that decode the sample the strictest is taken.
    fits = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    return min((fit.encoding for fit in fits), key=_ENCODINGS.index, default="utf_8")


def _next_text(file: io.TextIOWrapper) -> str:
    """A block ends at the end of a line, and not inside a quoted field."""
    pieces = [file.read(BLOCK_LENGTH) + file.readline(MAX_LINE_LENGTH + 1)]
    quotes = pieces[0].count('"') if '"' in pieces[0] else 0
    added = 0
    while quotes % 2 and added < MAX_LINE_LENGTH and (line := file.readline(MAX_LINE_LENGTH + 1)):
        pieces.append(line)
        quotes += line.count('"')
        added += len(line)
    return "".join(pieces)


def _check_line_lengths(text: str, source: Source, first_line: int) -> None:
    start = 0
    while len(text) - start > MAX_LINE_LENGTH:
        end = text.rfind("\n", start, start + MAX_LINE_LENGTH + 1)
        if end < 0:
            line = first_line + text.count("\n", 0, start)
            raise InputError(f"{source}, line {line}: a line has at most {MAX_LINE_LENGTH:,} characters")
        start = end + 1
