"""The examples in /docs, which one click sends. Reads get ids of the model being served, and writes throwaway ones."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple, Self

import numpy as np

from app.serving.access import Access
from reelkin.catalog.filters import Condition, Filters
from reelkin.live.model import LiveModel

THROWAWAY = frozenset({"example-user", "other-example-user", "example-movie", "example-name"})
"""What is written under these names is never stored."""

_IDS = 4  # the most of one kind that an example names


class Examples(NamedTuple):
    users: Sequence[str] = ("example-user", "other-example-user")
    movies: Sequence[str] = ("example-movie",)
    rating: float | None = None

    @classmethod
    def of(cls, live: LiveModel, where: Sequence[Condition] = (), *, trusted: bool) -> Self:
        """Its movies meet `where`. Only a trusted caller is shown users' ids, and an unknown user gets fallbacks."""
        data, catalog = live.model.data, live.catalog
        popular = np.argsort(-live.model.activity.popular, kind="stable")
        if (allowed := catalog.allowed(Filters(where=where))) is not None:
            popular = popular[allowed[popular]]
        movies = [catalog.id(row) for row in popular[:_IDS].tolist()]
        present = (user for user in data.users if len(live.history(user).movies))
        users = list(islice(present, _IDS)) if trusted else []
        return cls(users or cls().users, movies or cls().movies, data.scale and data.scale.highest)

    def fill(self, document: dict[str, Any]) -> None:
        """Changes an OpenAPI document in place."""
        for path, operation in ((path, one) for path, methods in document["paths"].items() for one in methods.values()):
            if "x-access" not in operation:
                continue
            examples = self
            if Access[operation["x-access"]].writes:  # a throwaway user's events are for real movies
                examples = Examples(
                    movies=Examples().movies if path.startswith("/movies") else self.movies, rating=self.rating
                )
            for parameter in operation.get("parameters", ()):
                if parameter["required"] and (name := parameter["name"]) in ("user", "movie"):
                    parameter["example"] = examples._replaced({name: ""})[name]
                elif parameter["required"] and name == "after":
                    parameter["example"] = examples.movies[0]
                elif parameter["required"] and name == "name":
                    parameter["example"] = "example-name"
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            if reference := body.get("schema", {}).get("$ref"):
                schema = document["components"]["schemas"][reference.rpartition("/")[2]]
                if "examples" in schema:
                    body["example"] = examples._replaced(schema["examples"][0])
                    schema["examples"] = [body["example"]]

    def _replaced(self, example: dict[str, Any]) -> Any:
        ids: dict[str, Iterator[str]] = {"user": cycle(self.users), "movie": cycle(self.movies)}

        def visit(value: Any, name: str) -> Any:
            if isinstance(value, dict):
                return {key: visit(part, key) for key, part in value.items()}
            if isinstance(value, list):
                return [visit(part, name.removesuffix("s")) for part in value]
            if name == "rating":
                return self.rating
            if name == "from":
                return self.users[-1]
            return next(ids[name]) if name in ids else value

        return visit(example, "")
