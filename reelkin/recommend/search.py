"""From a query to movies in order: by their words, by what the best matches share, by meaning, and by appeal.

    score = (relevance + related + meaning) * exp(appeal)

A query for a name, a title, a genre or a year finds only the movies that have all of it. One for a topic also finds
those that have some of its words, share details with the best matches, or mean the same to a text model.
"""

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, Floats, Rows
from reelkin.base.selection import highest
from reelkin.catalog.encoder import can_encode
from reelkin.catalog.filters import Filters, Visible, is_visible
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.search import Matched
from reelkin.catalog.terms import is_prose, texts_of
from reelkin.models.content.details import Details
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.recommend.lists import Lists
from reelkin.recommend.picks import Picks

_APPEAL = 3.0  # of the most watched movie. An unwatched one has 0.

_RELATED = 0.5  # the most, as a share of the best relevance
_SURE = 5  # matches from which what they share counts in full
_SEEDS, _SHARED = 20, 40  # the best matches, and how many of the details that they share are followed
_VOTERS = 3  # the best matches that tell whether the query is for a topic
_MEANING = 0.5  # of the movie whose meaning is closest
_CLOSE = 1_000  # movies that count as close in meaning, or a tenth of a small catalog
_WEAKEST = 0.15  # of the best, for a movie that lacks a word
_FEW_WORDS = 2  # a query with more describes one movie, so relevance counts for more against appeal
_PERSONAL = 300  # matches that a viewer's taste orders
_TASTE_RANGE = 100  # from the movie that suits the viewer best, down to any that does not


def _by_appeal(relevance: Floats, rows: Rows, watchers: Floats) -> Floats:
    """The scores of these rows."""
    known = np.log1p(watchers.take(rows, mode="clip")) * (rows < len(watchers))
    return np.asarray(relevance * np.exp(known * np.float32(_APPEAL / np.log1p(watchers.max(initial=1)))), np.float32)


class Search:
    def __init__(self, model: Model, catalog: LiveCatalog, query: str, filters: Filters, visible: Visible) -> None:
        self._model, self._catalog, self._query, self._visible = model, catalog, query, visible
        self.matches = catalog.search(query, filters, visible)
        self._shared, self._close = NO_ENTRIES, np.empty(0, np.int32)
        self._known: dict[int, list[Matched]] = {}

    def top(self, count: int, viewer: Viewer | None = None) -> Picks:
        """A movie whose whole title is the query comes first. A longer list starts with a shorter one."""
        rows, relevance = self._candidates()
        scores = _by_appeal(relevance, rows, self._model.activity.popular)
        if viewer and len(rows) and (lists := Lists(self._model, self._catalog, viewer)).is_personal:
            best = highest(scores, _PERSONAL)
            scores[best] = relevance[best] * np.exp(_APPEAL) * _suits(lists.scores(rows[best]))
        scores /= scores.max(initial=0) or 1
        scores[rows.searchsorted(self.matches.named)] += 2
        best = highest(scores, count)
        return Picks.of(rows[best], scores[best], "search")

    def matched(self, row: int) -> list[Matched]:
        """For a movie that has none of the words: the details that it shares with the best matches, or its plot."""
        return self._words_matched(row) or self._details_matched(row) or self._meaning_matched(row)

    def _candidates(self) -> tuple[Rows, Floats]:
        matches, model = self.matches, self._model
        relevance = matches.relevance
        rows = np.flatnonzero(matches.complete if matches.complete.any() else relevance > 0).astype(np.int32)
        scores = _by_appeal(relevance[rows], rows, model.activity.popular)
        best = highest(scores, _SEEDS)
        voters = rows[best[:_VOTERS]].tolist()
        is_topic = not matches.complete.any() or 2 * sum(map(self._is_topic, voters)) > len(voters)
        is_topic &= matches.opening.isdisjoint(voters)
        if is_topic and model.details is not None and len(best) > 1:
            self._shared = _shared_details(model.details, rows[best], scores[best], self._visible)
            related = model.details.spread(*self._shared)[: len(relevance)]
            most, relevance = _RELATED * relevance.max() * min(len(best) / _SURE, 1), relevance.copy()
            relevance[: len(related)] += related * (most / (related.max(initial=0) or 1))
        if len(closeness := self._closeness()):
            relevance = relevance.copy()
            relevance[self._close] += _MEANING * closeness
        if is_topic:
            kept = matches.complete | (matches.allowed & (relevance > _WEAKEST * relevance.max(initial=0)))
            rows = np.flatnonzero(kept).astype(np.int32)
        return rows, relevance[rows] ** np.float32(max(1, matches.word_count / _FEW_WORDS))

    def _is_topic(self, row: int) -> bool:
        """Names and genres are written with a capital, and keywords without."""
        found = self._words_matched(row)
        labels = [str(value) for name, value in found if name != "title" and not is_prose(str(value))]
        if labels:
            return not any(label[0].isupper() or label.isdigit() for label in labels)
        return bool(found) and all(name != "title" for name, _ in found)

    def _closeness(self) -> Floats:
        """From 0 to 1, of the movies in `_close`. The vectors are barred to a caller who may not see all their text."""
        meanings, allowed = self._model.data.meanings, self.matches.allowed
        if not (meanings and self.matches.word_count and can_encode()):
            return NO_ENTRIES[1]
        if not all(is_visible(name, self._visible) for name in meanings.attributes):
            return NO_ENTRIES[1]
        similarities = meanings.similarities(meanings.encoder.encode(self._query), len(allowed))
        close = highest(np.where(allowed, similarities, np.float32(-np.inf)), min(_CLOSE, 3 + len(allowed) // 10))
        if len(close) < 2:
            return NO_ENTRIES[1]
        self._close, above = close[:-1], similarities[close[:-1]] - similarities[close[-1]]
        return np.asarray(above / (above[0] or 1), np.float32)

    def _words_matched(self, row: int) -> list[Matched]:
        if row not in self._known:
            self._known[row] = self.matches.matched(row)
        return self._known[row]

    def _details_matched(self, row: int) -> list[Matched]:
        if (details := self._model.details) is None or row in self._close:
            return []
        own = set(details.vector(row)[0].tolist())
        for code in (code for code in self._shared[0].tolist() if code in own):
            attribute = details.vocabulary.attributes[details.owners[code]]
            movie = self._catalog.movie(row, [attribute.name])
            if (
                value := details.vocabulary.label(code, movie)
                if attribute.reading == "labels"
                else ", ".join(texts_of(movie.value(attribute.name)))
            ):
                return [Matched(attribute.name, value)]
        return []

    def _meaning_matched(self, row: int) -> list[Matched]:
        if (meanings := self._model.data.meanings) is None or row not in self._close:
            return []
        movie = self._catalog.movie(row, meanings.attributes)
        found = [
            Matched(name, ", ".join(texts)) for name in meanings.attributes if (texts := texts_of(movie.value(name)))
        ]
        return found[-1:] or [Matched("title", movie.title or "")]


def _shared_details(details: Details, seeds: Rows, weights: Floats, visible: Visible) -> tuple[Rows, Floats]:
    """The codes that several seeds have, with weights that favor the rare. This is pseudo-relevance feedback."""
    vectors, vocabulary = list(map(details.vector, seeds.tolist())), details.vocabulary
    every = np.concatenate([codes for codes, _ in vectors])
    values = np.concatenate([values * weight for (_, values), weight in zip(vectors, weights, strict=True)])
    codes, places, counts = np.unique(every, return_inverse=True, return_counts=True)
    sums = (np.bincount(places, values, len(codes)) * vocabulary.rarities[codes] ** 2).astype(np.float32)
    usable = [
        one.reading in ("labels", "words") and one.name != "title" and is_visible(one.name, visible)
        for one in vocabulary.attributes
    ]
    best = highest(np.where((counts > 1) & np.take(usable, details.owners[codes]), sums, np.float32(-np.inf)), _SHARED)
    return codes[best], sums[best]


def _suits(scores: Floats) -> Floats:
    """From 1 to exp(_APPEAL). A viewer's score holds a movie's popularity, and so takes its place."""
    shares = np.maximum(scores / max(scores.max(), 1e-30) * _TASTE_RANGE, 1)
    return np.asarray(shares ** (_APPEAL / np.log(_TASTE_RANGE)), np.float32)
