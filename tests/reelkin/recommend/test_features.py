"""Each of the ranker's features, beside its definition in dense NumPy."""

import numpy as np
import pytest

from reelkin.catalog.movie import Movie
from reelkin.data.history import History
from reelkin.models.activity import trends
from reelkin.models.space import Viewer
from reelkin.recommend.ranking import Ranking
from reelkin.recommend.sources.details import LikeDetails
from reelkin.recommend.sources.source import Pool, Query
from tests.support.lists import with_live
from tests.support.studio import NOW, THIS_YEAR, added, visitor
from tests.support.tables import rows_of, watch_table

SEEN = {"Horror0": 5, "Western1": 1, "Horror4": 4, "once": 3, "Romance3": np.nan, "Horror6": 5}


def dense(rows, width):
    return np.array([np.bincount(*rows.row(row), minlength=width) for row in range(len(rows))])


def standardized(scores):
    """Over the columns, of which the last stands for every unwatched movie."""
    return (scores - scores.mean()) / np.sqrt(np.mean(scores**2) - 0.99 * scores.mean() ** 2)


def by_weights(name, links, columns, weights, residuals, later):
    table, head = np.zeros((len(links.tail_offsets),) * 2), len(links.steps)
    table[:head, :head] = links.table * links.steps[:, None]
    for column in range(head, len(table) - 1):
        span = slice(*links.tail_offsets[column : column + 2])
        table[column, links.tail_targets[span]] = links.tail_weights[span]
    own, fades = table[columns], links.decays[:, None] ** np.arange(len(columns))[::-1]
    positive, sums = np.maximum(own, 0), fades * weights @ own
    return {
        name: standardized(sums[0]),
        f"{name}_positive": fades[0] * weights @ positive,
        f"{name}_opinion": fades[0] * residuals @ positive / (abs(fades[0] * weights @ positive) + 0.1),
        f"{name}_squares": fades[0] * weights @ positive**2,
        **{f"{name}_{kind}": row for kind, row in zip(later, sums[1:], strict=True)},
    }


def references(model, viewer):
    space, activity, details, (seen, stars, _, _) = model.space, model.activity, model.details, viewer.history
    encoder, config, size = space.encoder, space.config, model.movie_count
    given, short = (stars - 1) / 4, 1 / (1 + (len(seen) / config.half_short) ** 2)
    levels = short * np.array(config.short_weights) + (1 - short) * np.array(config.long_weights)
    weights = np.where(np.isnan(given), 1, np.interp(given, np.linspace(0, 1, 5), levels))
    residuals = given - activity.built_opinions[seen]
    residuals = np.nan_to_num(residuals - np.nansum(residuals) / (np.isfinite(residuals).sum() + 3))
    columns, vector = encoder.columns[seen], weights @ encoder.projection[encoder.columns[seen]]
    products = encoder.projection @ vector / np.linalg.norm(vector)

    users, similarities = space.neighbors(viewer)
    watches = np.pad(watch_table(model.data)[:, encoder.rows], ((0, 0), (0, 1)))[users]
    shares = np.maximum(similarities, 0) ** 2 / np.sqrt(watches.sum(axis=1))
    shares /= shares.sum()
    by_column = {
        **by_weights("ease", space.ease, columns, weights, residuals, ["recent"]),
        **by_weights("next", space.next_item, columns, weights, residuals, ["short", "long"]),
        "neighbors": standardized(shares @ watches),
        "embedding_product": products,
        "embedding_cosine": products / np.maximum(np.linalg.norm(encoder.projection, axis=1), 1e-15),
    }
    found = {name: values[encoder.columns_of(np.arange(size))] for name, values in by_column.items()}

    vectors = np.array([np.bincount(*details.vector(row), minlength=len(details.owners)) for row in range(size)])
    for at, attribute in enumerate(details.vocabulary.attributes):
        part = vectors[:, details.owners == at]
        found[f"details_{attribute.name}_{attribute.reading}"] = weights @ part[seen] @ part.T / abs(weights).sum()

    fit = model.rating_model
    user, movies = fit.factors.of_user(viewer.history, 3), fit.factors.movies.means
    own = fit.factors.center + fit.factors.spread * (fit.typical_user[0] + movies[:, 0] + movies[:, 1:] @ user[1:])
    found["own_opinion"] = np.pad(own - activity.built_opinions, (0, size - len(own)))
    found["follows"] = 0.7 ** np.arange(len(seen))[::-1] * np.maximum(weights, 0) @ dense(activity.follows, size)[seen]
    return found | {"prior": activity.priors[0], **dict(zip(trends.FEATURES, activity.features.T, strict=True))}


@pytest.fixture(scope="module")
def ranking(model):
    edited, sequel = added(model, Movie("x", "Night Shift 3", THIS_YEAR, ("Horror",)))
    first, second = rows_of(model, "Horror6", "Western9").tolist()
    live = [(user, movie, 4, NOW + 60 * at) for user in range(9) for at, movie in enumerate([first, second, sequel])]
    now = with_live(edited, live)
    return Ranking(now, now.space, Viewer(History.of(rows_of(model, *SEEN), list(SEEN.values()), 0.0), NOW))


def test_every_candidate_gets_each_feature_as_it_is_defined(ranking):
    model, names = ranking.query.model, ranking.query.space.scorer.names
    found, expected = (
        ranking.features(np.arange(model.movie_count, dtype=np.int32)),
        references(model, ranking.query.viewer),
    )
    for name, row in zip(names, found, strict=True):
        if name in expected:
            assert row == pytest.approx(expected[name], rel=0.01, abs=1e-4 + 1e-3 * float(np.abs(row).max())), name
            assert row.any() or name.startswith("details_"), name
    assert set(names) - set(expected) >= {
        "new_sequel",
        "disliked_series",
        "by_details",
    }  # see test_cold and test_tastes
    assert len(set(names) & set(expected)) >= 28


def test_a_feature_does_not_depend_on_who_else_is_a_candidate(ranking):
    movies = np.arange(ranking.query.model.movie_count, dtype=np.int32)
    assert ranking.scores(movies[5::7]) == pytest.approx(ranking.scores(movies)[5::7], rel=1e-3)


def test_a_result_says_where_each_movie_came_from(ranking):
    picks = ranking.top(1_000, np.ones(ranking.query.model.movie_count, bool))
    assert (
        {"ease", "next_item", "neighbors", "details"} <= set(picks.sources) <= set(ranking.query.space.scorer.origins)
    )


def test_one_scoring_holds_the_best_of_each_theme(ranking):
    movies = np.arange(ranking.query.model.movie_count, dtype=np.int32)
    themes, scores = [movies % 3 == 0, movies % 40 == 1, movies < 0], ranking.scores(movies)
    picks = ranking.shortlist(themes, 20)
    assert picks.scores == pytest.approx(np.sort(scores[picks.movies])[::-1], rel=1e-3)
    assert len(set(picks.movies)) == len(picks.movies)
    assert (themes[0] | themes[1])[picks.movies].all()
    assert set(movies[themes[0]][np.argsort(-scores[themes[0]])[:3]]) | set(movies[themes[1]]) <= set(picks.movies)


def test_a_common_detail_such_as_a_genre_makes_no_candidate(model):
    query, free = Query(model, model.space, visitor(model, ["Western5"])), np.ones(model.movie_count, bool)
    LikeDetails(query).propose(pool := Pool(query, free), 1)
    years = {model.data.catalog.movie(movie).year for movie in pool.movies[: pool.size]}
    assert {1995} <= years <= {1994, 1995, 1996}  # its time is the film's one rare detail
