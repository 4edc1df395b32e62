"""Experiments as the store keeps them: each is a document, and has enrollments for as long as it runs."""

from collections.abc import Mapping
from functools import lru_cache

from reelkin.live.database import Database
from reelkin.live.documents import Document, Documents, Key
from reelkin.measuring.experiments import Experiment

EXPERIMENT = "experiment"  # the kind of document

_DELETED_AT_ONCE = 500


def experiments_in(documents: Mapping[Key, Document]) -> list[Experiment]:
    return [_parsed(document.body) for (kind, _), document in documents.items() if kind == EXPERIMENT]


def running_in(documents: Mapping[Key, Document]) -> list[Experiment]:
    return [experiment for experiment in experiments_in(documents) if experiment.outcome is None]


def drop_spent_enrollments(database: Database) -> bool:
    """Some of those of an experiment that was stopped or deleted. False if there are none."""
    documents, experiment = Documents(database), 0
    while True:
        with database.transaction():
            query = "SELECT min(experiment) FROM reelkin_enrollments WHERE experiment > ?"
            if (experiment := database.execute(query, [experiment])[0][0]) is None:
                return False
        documents.follow()  # only now, since an experiment is stored before its first enrollment
        if all(one.id != experiment for one in running_in(documents.current)):
            some = f"SELECT user_id FROM reelkin_enrollments WHERE experiment = ? LIMIT {_DELETED_AT_ONCE}"
            delete = f"DELETE FROM reelkin_enrollments WHERE experiment = ? AND user_id IN ({some})"
            with database.transaction(writing=True):
                database.execute(delete, [experiment] * 2)
            return True


@lru_cache(1024)
def _parsed(body: str) -> Experiment:
    """Shared by all requests, so it is only ever copied."""
    return Experiment.model_validate_json(body)
