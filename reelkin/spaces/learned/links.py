"""Movie-to-movie weights: how much having watched one movie speaks for another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reelkin.arrays import Floats, Offsets, Rows, SparseRows, kernel

Bytes = NDArray[np.int8]


@dataclass(frozen=True)
class Links:
    """Among the most watched movies, the *head*, every pair has a weight: `table[from, to] * steps[from]`.

    One byte a pair costs no accuracy, and a row of bytes adds up faster than a pruned row of floats. Each other movie
    has a short row in `tail`.
    """

    head: Rows  # movie rows, most watched first
    places: Rows  # by movie row: its place in the head, or len(head)
    table: Bytes
    steps: Floats
    tail: SparseRows  # by movie row
    decays: Floats  # each is one way to weigh a history: a movie counts decay ** (how many came after it)
    window: int  # only this many of the latest movies count

    def spread(self, movies: Rows, weights: Floats) -> Floats:
        """For every movie, the weighted sum of its links from the history, under the first decay."""
        tail = self.tail
        return _spread(
            movies[-self.window :], weights[-self.window :], self.decays[0], self.head, self.places, self.table,
            self.steps, tail.offsets, tail.columns, tail.values,
        )  # fmt: skip

    def evidence(self, movies: Rows, weights: Floats, targets: Rows, *, apart: bool = False) -> Floats:
        """Shape (1, decays + 2, targets): weighted sums of the links from the history to each target.

        There is a sum under each decay; then, under the first, the sums of the positive links and of their squares,
        which tell one strong link from many weak ones. `apart` gives each movie's own terms along the first axis.
        """
        tail = self.tail
        return _evidence(
            movies, weights, self.window, self.decays, targets, apart, self.places, self.table, self.steps,
            tail.offsets, tail.columns, tail.values,
        )  # fmt: skip


@kernel
def _spread(
    movies: Rows, weights: Floats, decay: float, head: Rows, places: Rows, table: Bytes, steps: Floats,
    tail_offsets: Offsets, tail_columns: Rows, tail_values: Floats,
) -> Floats:  # fmt: skip
    sums, head_sums = np.zeros(len(places), np.float32), np.zeros(len(head), np.float32)
    rows, scales = np.zeros(len(movies) + 3, np.int32), np.zeros(len(movies) + 3, np.float32)
    size, fade = 0, np.float32(1)
    for at in range(len(movies) - 1, -1, -1):
        movie, weight = movies[at], weights[at] * fade
        fade *= decay
        if places[movie] < len(head):
            rows[size], scales[size] = places[movie], weight * steps[places[movie]]
            size += 1
        for link in range(tail_offsets[movie], tail_offsets[movie + 1]):
            sums[tail_columns[link]] += weight * tail_values[link]
    for at in range(0, size, 4):  # four rows at a time, so that the waits for memory overlap
        first, second, third, fourth = table[rows[at]], table[rows[at + 1]], table[rows[at + 2]], table[rows[at + 3]]
        one, two, three, four = scales[at], scales[at + 1], scales[at + 2], scales[at + 3]
        for place in range(len(head_sums)):
            head_sums[place] += one * first[place] + two * second[place] + three * third[place] + four * fourth[place]
    for place in range(len(head)):
        sums[np.uint32(head[place])] += head_sums[place]
    return sums


@kernel
def _evidence(
    movies: Rows, weights: Floats, window: int, decays: Floats, targets: Rows, apart: bool, places: Rows, table: Bytes,
    steps: Floats, tail_offsets: Offsets, tail_columns: Rows, tail_values: Floats,
) -> Floats:  # fmt: skip
    evidence = np.zeros((len(movies) if apart else 1, len(decays) + 2, len(targets)), np.float32)
    links, fades = np.empty(len(targets), np.float32), np.ones(len(decays), np.float32)
    columns, in_head = np.zeros(len(targets), np.uint32), np.zeros(len(targets), np.float32)
    for target in range(len(targets)):
        if places[targets[target]] < len(table):
            columns[target], in_head[target] = places[targets[target]], 1
    by_movie = np.zeros(len(places), np.float32)
    for at in range(len(movies) - 1, max(len(movies) - window, 0) - 1, -1):
        movie = movies[at]
        if places[movie] < len(table):
            row, step = table[places[movie]], steps[places[movie]]
            for target in range(len(targets)):
                links[target] = step * in_head[target] * np.float32(row[columns[target]])
        else:
            for link in range(tail_offsets[movie], tail_offsets[movie + 1]):
                by_movie[tail_columns[link]] = tail_values[link]
            for target in range(len(targets)):
                links[target] = by_movie[targets[target]]
            for link in range(tail_offsets[movie], tail_offsets[movie + 1]):
                by_movie[tail_columns[link]] = 0
        sums = evidence[at if apart else 0]
        weight = weights[at] * fades[0]
        positives, squares = sums[len(decays)], sums[len(decays) + 1]
        for target in range(len(targets)):
            positive = max(links[target], np.float32(0))
            positives[target] += weight * positive
            squares[target] += weight * positive * positive
        for kind in range(len(decays)):
            weight, decayed = weights[at] * fades[kind], sums[kind]
            for target in range(len(targets)):
                decayed[target] += weight * links[target]
            # Stopping short of zero keeps clear of denormal numbers, which are slow.
            fades[kind] = max(fades[kind] * decays[kind], np.float32(1e-12))
    return evidence
