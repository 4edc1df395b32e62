import argparse
import math

import pytest

from offline.reading import read_data
from offline.reading.options import DataOptions, add_data_options
from reelkin.base.errors import InputError


class Folder:
    """A user's folder of files, read with the options of the command line."""

    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, ratings, *options):
        """`ratings` is a path, or the content of a file."""
        if isinstance(ratings, str | bytes):
            ratings = self.write("ratings.csv", ratings)
        parser = argparse.ArgumentParser()
        add_data_options(parser)
        return read_data(DataOptions.from_arguments(parser.parse_args(map(str, ["--ratings", ratings, *options]))))

    def rows(self, ratings, *options):
        """(user, movie, rating, timestamp) for each user in turn, with None for what is missing."""
        data = self.read(ratings, *options).data
        return [
            (user, data.movies[movie], *(None if math.isnan(value) else float(value) for value in values))
            for row, user in enumerate(data.users)
            for movie, *values in zip(*data.ratings.history(row), strict=True)
        ]

    def summary(self, ratings, *options):
        return dict(self.read(ratings, *options).summary)

    def refusal(self, ratings, *options):
        with pytest.raises(InputError) as caught:
            self.read(ratings, *options)
        assert str(caught.value).isprintable(), "an error is one line"
        return str(caught.value)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
