import math

import pytest

from offline.commands.console import command
from offline.dataset.summary import describe_data
from offline.reading import read_data, sources
from offline.reading.options import DataOptions
from reelkin.base.errors import InputError

_parsed = []


@command("test")
def _parse(options: DataOptions):
    _parsed.append(options)


class Folder:
    """A user's folder of files, read with the options of the command line."""

    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def options(self, ratings, *options):
        _parse(list(map(str, [*(["--ratings", ratings] if ratings else []), *options])))
        return _parsed.pop()

    def read(self, ratings, *options):
        """`ratings` is a path, the content of a file, or None."""
        if isinstance(ratings, str | bytes):
            ratings = self.write("ratings.csv", ratings)
        return read_data(self.options(ratings, *options))

    def movies(self, ratings, *options):
        return list(self.read(ratings, *options).data.catalog)

    def rows(self, ratings, *options):
        """(user, movie, rating, timestamp) for each user in turn, with None for what is missing."""
        data = self.read(ratings, *options).data
        return [
            (user, data.movies[movie], *(None if math.isnan(value) else float(value) for value in values))
            for row, user in enumerate(data.users)
            for movie, *values, _ in zip(*data.ratings.history(row), strict=True)
        ]

    def summary(self, ratings, *options):
        """The summary's lines by label. Those with one label are joined."""
        reading, lines = self.read(ratings, *options), {}
        for label, line in [*reading.summary, *describe_data(reading.data)]:
            lines[label] = f"{lines[label]}\n{line}" if label in lines else line
        return lines

    def refusal(self, ratings, *options):
        with pytest.raises(InputError) as caught:
            self.read(ratings, *options)
        assert str(caught.value).isprintable(), "an error is one line"
        return str(caught.value)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a short file is read in many batches."""
    monkeypatch.setattr(sources, "BLOCK_LENGTH", 1000)
