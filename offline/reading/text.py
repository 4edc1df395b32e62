"""Bytes to text, in blocks of whole lines, so that memory does not grow with a file."""

import io
import math
from collections.abc import Iterator
from typing import NamedTuple

import charset_normalizer
import numpy as np

from offline.reading.sources import Source
from reelkin.base.errors import InputError

BLOCK_LENGTH = 8_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MEGABYTE, _MOST_FIELD_LINES = 1_000_000, 10_000


class Block(NamedTuple):
    """UTF-8 lines that each end in a line feed."""

    data: bytes
    first_line: int
    line_count: int

    def lines(self) -> list[str]:
        return self.data.decode().split("\n")[:-1]


def read_blocks(source: Source, encoding: str | None) -> Iterator[Block]:
    """A block does not end inside a quoted field."""
    encoding, line, size = encoding or _guess_encoding(source), 1, 0
    with source.open() as stream, io.TextIOWrapper(stream, encoding, errors="surrogateescape") as file:
        try:
            while text := file.read(BLOCK_LENGTH):
                pieces, quotes = [], 0
                while text:
                    pieces.append(text)
                    source.check_size(size := size + len(text))
                    quotes += text.count('"') if '"' in text else 0
                    is_whole = text.endswith("\n") and (quotes % 2 == 0 or len(pieces) > _MOST_FIELD_LINES)
                    text = "" if is_whole else file.readline(_MEGABYTE)
                data = "".join(pieces if is_whole else [*pieces, "\n"]).removeprefix("\ufeff").encode()
                yield (block := Block(data, line, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))))
                line += block.line_count
        except UnicodeError as error:
            # A byte that does not decode became a surrogate, which then does not encode: that gives its line.
            line += error.object.count("\n", 0, error.start) if isinstance(error, UnicodeEncodeError) else 0
            raise InputError(f"{source.path}, line {line}: the text is not {encoding}; name its --encoding") from None


def _guess_encoding(source: Source) -> str:
    with source.open() as stream:
        sample = stream.read(_MEGABYTE)
    if len(sample) == _MEGABYTE:
        sample = sample.rstrip(bytes(range(128, 256)))  # half a character is no evidence against UTF-8
    # Ids and numbers look like no language, so of the encodings that decode the sample the strictest is taken.
    fits = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    return min((fit.encoding for fit in fits), key=_ENCODINGS.index, default="utf_8")
