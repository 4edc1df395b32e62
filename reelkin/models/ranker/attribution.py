"""What each movie of a history adds to a score."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.data.ratings import Ratings
from reelkin.models.ranker.blend import Blend, above_zero, below_zero, log_odds
from reelkin.models.ranker.signals import (
    FIRST_PASS,
    LINK_KINDS,
    NEAR_VOTES,
    NEAREST,
    VOTES,
    Question,
    Signals,
    Survey,
    context_of,
    features_of,
    link_evidence,
    take_survey,
)
from reelkin.models.votes import trace_votes


def contributions(ratings: Ratings, signals: Signals, blend: Blend, question: Question, targets: Rows) -> Floats:
    """Shape (targets, history): how far a score falls without a movie's links and the votes that it brought."""
    survey = take_survey(signals, question)
    terms = _terms(ratings, signals, question, survey, targets)
    first = survey.scores[targets]
    falls = -below_zero((first - terms[:, FIRST_PASS]).ravel()).reshape(len(terms), -1) + below_zero(first)

    asked, listed = np.nonzero(targets[:, None] == survey.shortlist)
    evidence = survey.evidence[:, None, listed]
    # The whole evidence, then the evidence less each movie's terms, side by side.
    variants = np.concatenate([evidence, evidence - terms[:, :, asked].transpose(1, 0, 2)], axis=1)
    side_by_side = np.ascontiguousarray(variants).reshape(len(evidence), -1)
    features = features_of(side_by_side, signals.traits, np.tile(targets[asked], len(terms) + 1))
    blended = above_zero(log_odds(blend, features, context_of(signals, question))).reshape(len(terms) + 1, -1)
    falls[:, asked] = blended[0] - blended[1:]
    return np.ascontiguousarray(falls.T)


def _terms(ratings: Ratings, signals: Signals, question: Question, survey: Survey, targets: Rows) -> Floats:
    """Shape (history, kinds, targets): the part of the evidence that each movie of the history brought."""
    movies, weights, links = question.movies, question.weights, signals.links
    terms = link_evidence(links, signals.follows, movies, weights, targets, len(movies))
    # Sharing a rare movie says more about why someone is a neighbor than sharing a hit does.
    claims = weights * np.exp(-0.5 * signals.traits[movies, 0])
    near, far = (
        trace_votes(ratings, question.voters[part], survey.shares[part], movies, claims, targets)
        for part in (slice(NEAREST), slice(NEAREST, None))
    )
    terms[:, NEAR_VOTES], terms[:, VOTES] = near, near + far
    signal_kinds = [VOTES, LINK_KINDS + 2, LINK_KINDS + 4 + len(links.decays)][: 3 if signals.follows.window else 2]
    terms[:, FIRST_PASS] = survey.gains[: len(signal_kinds)] @ terms[:, signal_kinds]
    return terms
