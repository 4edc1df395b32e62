"""What the protocols ask, what reaches the fit, and what the figures are."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.evaluation import comparison
from offline.evaluation.advice import advise
from offline.evaluation.comparison import compare
from offline.evaluation.lists import ListTask
from offline.evaluation.measures import Measure
from offline.evaluation.plan import Plan
from offline.evaluation.protocols import Baseline, Protocol
from offline.evaluation.results import Comparison, Result, Setting
from offline.evaluation.splits import splits
from offline.evaluation.watches import WatchTask, draw_users
from offline.fitting.holdout import Case, hold_out_random, hold_out_ratings, ndcg, stored_viewer
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.base.errors import InputError
from reelkin.catalog.movie import Movie
from reelkin.data.events import DAY
from reelkin.models.names import Aggregate, SpaceName
from reelkin.recommend.predict import predict
from tests.support.lists import recommend
from tests.support.tables import camps, dataset, user_rows

COSINE = SpaceName.COSINE


@pytest.fixture(scope="module")
def data():
    return dataset(camps(330, 40), [Movie(str(3 * at), genres=(("Even", "Odd")[at % 2],)) for at in range(40)])


@pytest.fixture
def fits(monkeypatch):
    """The data of each real fit."""
    seen = []
    monkeypatch.setattr(comparison, "fit_model", lambda data, options: seen.append(data) or fit_model(data, options))
    return seen


def pairs(data):
    users = list(data.users)
    return {(users[user], movie) for user, movie in zip(user_rows(data.ratings), data.ratings.movies, strict=True)}


def figures(found):
    return {result.setting.method: result.main for result in found.summary()}


def test_nothing_is_learned_from_noise():
    """Were a held-out rating to reach a fit or a query, some method would beat chance."""
    rng = np.random.default_rng(0)
    picks = [(user, movie) for user in range(440) for movie in rng.choice(120, 20, replace=False)]
    noise = dataset([(str(user), str(movie), rng.choice([1.0, 5.0]), rng.uniform(0, 1e8)) for user, movie in picks])
    found = compare(noise, Plan(neighbors=[5], aggregates=[Aggregate.WEIGHTED], dimensions=16, cases=300))
    assert len(found) == 7
    for each in found:
        assert set(SpaceName) < set(figures(each))
        best = each.ranked()[0].main.value
        assert {"ratings": best > 1.95, "watch-auc": best < 0.6}.get(each.protocol, best < 0.1), each.protocol


def test_planted_taste_is_found_under_every_protocol(data):
    protocols = set(Protocol) - {Protocol.NEW, Protocol.WATCH_AUC_PUBLISHED}
    for found in compare(data, Plan([*protocols], [COSINE, Baseline.POPULARITY, Baseline.BIAS], [25], cases=200)):
        assert found.ranked()[0].setting.method == COSINE
        assert "chance" not in found.findings()[0]


def test_list_figures_are_those_of_a_model_built_without_the_targets(data, fits):
    [found] = compare(data, Plan([Protocol.RANDOM], [COSINE], [3, 7], cases=50, seed=4))
    train, cases = hold_out_random(data.ratings, np.random.default_rng(4), 50)
    [fitted_on] = fits
    held = {(data.users[case.viewer.user_row], movie) for case in cases for movie in case.targets}
    assert held < pairs(data) - pairs(fitted_on)

    model = fit_model(replace(data, ratings=train), FitOptions(COSINE, 7)).model
    lists = [(recommend(model, case.viewer, 10).movies, case.targets) for case in cases]
    assert {metric: measure.value for metric, measure in found.results[1].measures.items()} == pytest.approx(
        {
            "ndcg": np.mean([ndcg(*pair) for pair in lists]),
            "recall": np.mean([len(set(movies) & set(targets)) / len(targets) for movies, targets in lists]),
            "coverage": len({movie for movies, _ in lists for movie in movies}) / 40,
        }
    )


@pytest.mark.parametrize("options", [FitOptions(COSINE, 7, Aggregate.MAJORITY), FitOptions(SpaceName.LEARNED)])
def test_rating_figures_are_those_of_a_model_built_without_them(data, fits, options):
    [found] = compare(data, Plan([Protocol.RATINGS], [options.space], [7] if options.neighbors else []))
    train, held = hold_out_ratings(data.ratings, np.random.default_rng(0))
    [fitted_on] = fits
    assert pairs(fitted_on).isdisjoint(zip(map(data.users.__getitem__, held.users), held.movies, strict=True))

    model = fit_model(replace(data, ratings=train), options).model
    answers = [predict(model, stored_viewer(train, user), held.movies[[at]]) for at, user in enumerate(held.users)]
    ratings, neighbors, _ = map(np.concatenate, zip(*answers, strict=True))
    [result] = [
        result
        for result in found.results
        if (result.setting.aggregate == options.aggregate if options.aggregate else result.setting.default)
    ]
    errors = np.abs(ratings - held.stars)
    expected = [np.sqrt(np.mean(errors**2)), errors.mean(), np.mean(neighbors > 0)]
    assert [measure.value for measure in result.measures.values()] == pytest.approx(expected, abs=1e-4)


def test_the_timed_protocols_share_one_fit_from_before_the_cut(data, fits):
    compare(data, Plan([Protocol.RETURNING, Protocol.LIVE, Protocol.STREAM], [COSINE], cases=5, cut=0.7))
    [fitted_on] = fits
    assert fitted_on.ratings.times.max() <= np.quantile(data.ratings.times, 0.7)


def test_a_protocols_figures_do_not_depend_on_what_else_runs(data):
    plan = Plan(methods=[COSINE, Baseline.LR_HASHING], neighbors=[5], cases=20)
    assert figures(compare(data, plan)[-1]) == figures(compare(data, replace(plan, protocols=[Protocol.WATCH_AUC]))[0])


def test_liked_keeps_the_targets_in_the_top_quarter_of_the_scale(data):
    [(_, tasks)] = splits(data, {Protocol.LIKED}, 50, 0.9, 0)
    expected = {}
    for viewer, targets in tasks[Protocol.RANDOM].cases:
        history = data.ratings.history(viewer.user_row)
        if likes := set(targets) & set(history.movies[history.stars >= 4]):
            expected[viewer.user_row] = likes
    assert {viewer.user_row: set(targets) for viewer, targets in tasks[Protocol.LIKED].cases} == expected


def test_new_movies_reach_the_fit_unrated_and_are_told_apart_by_their_details(data, fits):
    [found] = compare(data, Plan([Protocol.NEW], [SpaceName.LEARNED, COSINE, Baseline.GENRES]))
    [(_, tasks)] = splits(data, {Protocol.NEW}, 1000, 0.9, 0)
    new = {movie for case in tasks[Protocol.NEW].cases for movie in case.targets}
    assert len(new) == 4
    assert pairs(fits[0]) == {(user, movie) for user, movie in pairs(data) if movie not in new}
    assert min(figures(found)[method].low for method in ("learned", "genres")) > figures(found)[COSINE].high


def test_a_stream_gives_the_model_every_rating_before_a_case_and_none_after(data, monkeypatch):
    [(train, tasks)] = splits(data, {Protocol.STREAM}, 30, 0.8, 0)
    model, given, ratings = fit_model(train, FitOptions(COSINE)).model, [], data.ratings
    monkeypatch.setattr(type(model), "with_ratings", lambda self, changes, _count: given.append(changes) or self)
    assert len(list(tasks[Protocol.STREAM].served(model))) == 30
    for case, changes in zip(tasks[Protocol.STREAM].cases, given, strict=True):
        arrived = (ratings.times > train.ratings.times.max()) & (ratings.times < case.viewer.now)
        expected = zip(user_rows(ratings)[arrived], ratings.movies[arrived], ratings.stars[arrived], strict=True)
        assert list(zip(changes.users, changes.movies, changes.stars, strict=True)) == list(expected)  # user by user


def test_a_hit_that_opens_after_the_build_is_foreseen_only_in_a_stream():
    rows = camps(300, 40)
    rows += [(f"u{user:03}", "hit", 5.0, 1e8 + 60 * user) for user in range(300)]
    methods = [SpaceName.LEARNED, Baseline.TRENDING, Baseline.LIVE_TRENDING]
    live, stream = compare(dataset(rows), Plan([Protocol.LIVE, Protocol.STREAM], methods, [25], cases=100, cut=0.92))
    frozen = max(measure.high for measure in (*figures(live).values(), figures(stream)["trending"]))
    assert min(figures(stream)[method].low for method in ("learned", "live-trending")) > frozen


@pytest.mark.parametrize("published", [False, True])
def test_watch_cases_follow_their_form(data, published):
    references, queries = draw_users(data, np.random.default_rng(0))
    outside = [row for row, user in enumerate(data.users) if references.users.row(user) is None]
    assert (len(references.users), len(queries)) == (300, 30)
    assert {tuple(query.movies) for query in queries} == {tuple(data.ratings.history(row).movies) for row in outside}
    assert pairs(references) < pairs(data)

    task, drawn = WatchTask(references, queries, 0, published=published), set()
    for query, case in zip(queries, task.cases, strict=True):
        watched, asked = set(query.movies), set(case.history.movies)
        positives, negatives = map(set, np.split(case.candidates, 2))
        assert positives == (watched if published else watched - asked)
        assert len(positives) == len(negatives) == len(watched) // (1 if published else 5)
        assert negatives.isdisjoint(watched)
        drawn |= {int(data.movies[row]) if row < 40 else row - 40 for row in negatives}
    assert drawn <= set(range(0, 118, 1 if published else 3))
    assert len(drawn) > (100 if published else 30)
    assert ("flatters" in task.caveat) if published else task.caveat is None


def test_lr_hashing_learns_which_movies_go_together(data):
    [found] = compare(data, Plan([Protocol.WATCH_AUC], [Baseline.LR_HASHING, Baseline.POPULARITY]))
    assert figures(found)[Baseline.LR_HASHING].low > figures(found)[Baseline.POPULARITY].high


def test_trending_prefers_what_is_watched_now():
    old = [(f"old{number}", "classic", 4.0, 0.0) for number in range(50)]
    new = [(f"new{number}", "release", 4.0, 4_000 * DAY + number) for number in range(5)]
    data = dataset([("a", "other", 4.0, 0.0), *old, *new])
    task = ListTask(data.ratings, [Case(stored_viewer(data.ratings, 0), np.array([0]))])
    lists = [next(task.baseline(name))().movies for name in (Baseline.POPULARITY, Baseline.TRENDING)]
    assert [[data.movies[row] for row in rows] for rows in lists] == [["classic", "release"], ["release", "classic"]]


@settings(max_examples=12)
@given(st.integers(1, 30), st.integers(1, 12), st.integers(1, 250), st.sampled_from([0, 0.5, 1]), st.integers(0, 99))
def test_small_or_patchy_data_gets_finite_figures_or_a_reason(users, movies, count, gaps, seed):
    rng = np.random.default_rng(seed)
    columns = (rng.integers(size, size=count).tolist() for size in (users, movies, 6, 4))
    rows = [
        (str(user), str(movie), *(None if rng.random() < gaps else float(value) for value in values))
        for user, movie, *values in zip(*columns, strict=True)
    ]
    try:
        found, reason = compare(dataset(rows), Plan(neighbors=[3], cases=5)), ""
    except InputError as error:
        found, reason = [], str(error)
    assert found or "too small" in reason
    assert all(np.isfinite(row["value"]) for each in found for row in each.rows())


def test_by_default_only_what_suits_the_data_runs():
    stages, watches = [], dataset([(user, movie, None) for user, movie, *_ in camps()])
    found = compare(watches, Plan(methods=[COSINE], neighbors=[5]), stages.append)
    assert [each.protocol for each in found] == [Protocol.RANDOM, Protocol.WATCH_AUC]
    assert "Skipping live: the data has no timestamps" in stages


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (Plan([Protocol.LIVE]), "no timestamps"),
        (Plan([Protocol.RATINGS]), "no ratings"),
        (Plan([Protocol.LIKED]), "no likes"),
        (Plan([Protocol.NEW]), "no genres"),
        (Plan([Protocol.WATCH_AUC_PUBLISHED]), "whole numbers .* not 'tt1'"),
        (Plan([Protocol.RANDOM], [Baseline.BIAS]), "none of --methods applies"),
        (Plan([Protocol.RANDOM], [COSINE, Baseline.TRENDING]), "only to live, stream, returning"),
        (Plan(), "too small"),
    ],
)
def test_what_cannot_run_is_refused_before_any_fit(plan, reason, fits):
    with pytest.raises(InputError, match=reason):
        compare(dataset([(str(user), "tt1", None) for user in range(20)]), plan)
    assert not fits


@pytest.mark.parametrize(
    ("curve", "finding"),
    [
        ([0.7, 0.9, 0.9], "cosine passes lr-hashing from k = 25."),
        ([0.9, 0.7, 0.9], "cosine passes lr-hashing from k = 200."),
        ([0.7, 0.9, 0.7], "cosine passes lr-hashing, but falls back by k = 200."),
        ([0.7, 0.7, 0.8], "cosine never passes lr-hashing, up to k = 200."),
    ],
)
def test_the_findings_say_where_a_space_passes_lr_hashing(curve, finding):
    settings = [Setting(Baseline.LR_HASHING), *(Setting(COSINE, count) for count in (5, 25, 200))]
    results = [Result(each, {"auc": Measure(value)}, 0, 0) for each, value in zip(settings, [0.8, *curve], strict=True)]
    assert Comparison(Protocol.WATCH_AUC, 1, None, results).findings()[1:] == [finding]


@pytest.mark.parametrize(
    ("cosine", "options"),
    [((0.2, 0.301), ""), ((0.4, 0.401), " --space cosine"), ((0.4, 0.5), " --space cosine --neighbors 5")],
)
def test_the_advice_is_the_simplest_build_that_nothing_clearly_beats_and_never_a_baseline(cosine, options):
    rng = np.random.default_rng(0)
    settings = Setting(Baseline.TRENDING), Setting(SpaceName.LEARNED, 64, default=True)
    settings += Setting(COSINE, 50, default=True), Setting(COSINE, 5)
    results = [
        Result(setting, {"ndcg": Measure(value, influences=rng.normal(0, 0.001, 100))}, 0, 0)
        for setting, value in zip(settings, (0.9, 0.3, *cosine), strict=True)
    ]
    advice = advise([Comparison(Protocol.LIVE, 100, None, results)], Plan(), ["--dataset", "ml-1m"])
    assert advice.command.endswith(f"reelkin build --dataset ml-1m{options}")
    assert "A baseline can't be served" in advice.reasons[1]
    assert advise([Comparison(Protocol.LIVE, 100, None, results[:1])], Plan(), []) is None
