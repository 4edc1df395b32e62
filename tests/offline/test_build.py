import resource
import signal
import sys
from contextlib import ExitStack

import numpy as np
import psutil
import pytest

from offline import building
from offline.fitting.model import fit_model
from offline.reading import read_data
from offline.reading.options import DataOptions
from reelkin.artifacts.manifest import Score
from tests.support.commands import killed_at, read_until, run, started
from tests.support.site import Site, listed, ok, planted_ratings


def write_ratings(site, rows):
    path = site.path / "input.csv"
    path.write_text("".join(f"{','.join(map(str, row))}\n" for row in rows), encoding="utf-8")
    return path


def assert_serves(site, version):
    with site.client() as client:
        assert ok(client.get("/users/s0/recommendations"))["model"] == version


def test_with_no_option_the_sample_is_built_and_called_simulated(tmp_path, monkeypatch):
    monkeypatch.setattr("reelkin.artifacts.serializing._LARGE", 100_000)  # so its events wait on disk, as many would
    site = Site(tmp_path)
    printed = run(site, "build")
    np.testing.assert_equal(site.folder.load_current().model.data.events, read_data(DataOptions()).data.events)
    assert not list(site.folder.path.glob(".partial-*"))
    assert "simulated" in printed
    assert "ndcg" not in printed
    with site.client() as client:
        assert ok(client.get("/model"))["simulated"]
        assert all(item["title"] for item in ok(client.get("/users/1/recommendations"))["items"])


def test_a_bad_file_gets_one_line_and_leaves_the_model(site):
    before = site.folder.names()
    (site.path / "input.csv").write_text("1,10,5\n1,11,4\n2,10,five\n")
    with started(site, "-m", "offline.build_index", "--ratings", "input.csv", program=sys.executable) as build:
        lines = [line for line in build.communicate()[0].splitlines() if not line.startswith("[")]
    assert build.returncode == 1
    assert len(lines) == 1
    assert "input.csv" in lines[0]
    assert "line 3" in lines[0]
    assert site.folder.names() == before


def test_a_real_model_gives_way_to_the_sample_or_to_much_less_data_only_by_force(site):
    before, few = site.folder.names(), write_ratings(site, planted_ratings()[:300])
    with pytest.raises(SystemExit, match="the sample would replace it"):
        run(site, "build")
    with pytest.raises(SystemExit, match=r"300 ratings, under half.*--force"):
        run(site, "build", "--ratings", few)
    assert "stays current" in run(site, "build", "--if-changed")
    assert site.folder.names() == before
    run(site, "build", "--ratings", few, "--force")
    assert site.folder.load_current().manifest.counts.ratings == 300


def test_if_changed_builds_only_for_new_input_or_options(site):
    def builds(rows, *options):
        before = site.folder.names()[0]
        run(site, "build", "--if-changed", "--ratings", write_ratings(site, rows), *options)
        return site.folder.names()[0] != before

    rows = planted_ratings()
    assert [builds(rows), builds(rows), builds(rows[1:]), builds(rows[1:], "--seed", 1)] == [True, False, True, True]


def test_options_are_honored_or_refused_with_the_reason(site):
    site.build("--neighbors", "7", "--dimensions", "5")
    with site.client() as client:
        assert len(ok(client.get("/users/s0/neighbors"))["items"]) == 7
        assert ok(client.get("/model"))["choices"]["dimensions"] == 5
    with pytest.raises(SystemExit, match="--aggregate does not apply to --space learned"):
        site.build("--aggregate", "mean")


def test_the_same_data_and_seed_give_the_same_files(real_data, tmp_path):
    site = Site(tmp_path)
    for _ in range(2):
        printed = run(site, "build", "--ratings", real_data / "ml-100k.zip")
    first, second = site.folder.manifests()
    assert first.checksums == second.checksums
    assert "popularity" in printed


@pytest.mark.parametrize(
    ("function", "call"),
    [
        ("offline.building.fit_model", 1),
        ("reelkin.artifacts.files.sync", 1),
        ("reelkin.artifacts.versions.ModelFolder._point_to", 1),  # the version is in place
        ("pathlib.Path.replace", 2),  # and so is the pointer's draft
    ],
)
def test_a_killed_build_leaves_the_model_serving_and_the_next_build_free(site, function, call):
    (before,) = site.folder.names()
    words = "build", "--ratings", write_ratings(site, planted_ratings()), "--space", "cosine"
    assert killed_at(site, function, call, *words) == -signal.SIGKILL
    assert site.folder.names() == [before]
    assert_serves(site, before)
    run(site, *words)
    assert [manifest.version for manifest in site.folder.manifests()] == site.folder.names() != [before]
    assert not list(site.folder.path.glob(".partial-*"))


def test_a_disk_that_takes_no_more_fails_the_build_in_one_line(site):
    (before,) = site.folder.names()
    ratings, limits = write_ratings(site, planted_ratings()), resource.getrlimit(resource.RLIMIT_FSIZE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, limits[1]))
        with pytest.raises(SystemExit, match=r"^error: can't write the model to .* MB is free"):
            run(site, "build", "--ratings", ratings, "--space", "cosine")
    assert not list(site.folder.path.glob(".partial-*"))
    assert_serves(site, before)


def test_a_second_build_is_turned_away_while_one_runs(site):
    ratings = write_ratings(site, planted_ratings())
    with site.folder.building(), pytest.raises(SystemExit, match="another build is writing"):
        run(site, "build", "--ratings", ratings)
    assert len(site.folder.manifests()) == 1


def test_a_build_that_cannot_fit_in_memory_says_so_before_fitting(site, monkeypatch, capsys):
    scarce = psutil.virtual_memory()._replace(available=50_000_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: scarce)
    with pytest.raises(SystemExit, match=r"needs about .* GB of memory, and 0\.1 GB is free: "):
        site.build()
    assert "Choosing" not in capsys.readouterr().out


@pytest.mark.parametrize("space", ["learned", "lpp"])
def test_many_users_with_two_ratings_each_build_in_under_a_gigabyte(tmp_path, space):
    site, movies = Site(tmp_path), np.random.default_rng(0).integers(2_000, size=100_000)
    ratings = write_ratings(site, [(at // 2, movie, 1 + at % 5) for at, movie in enumerate(movies)])
    peak = 0
    with started(site, "build", "--ratings", ratings, "--space", space) as build:
        process = psutil.Process(build.pid)
        while not psutil.wait_procs([process], timeout=0.02)[0]:
            peak = max(peak, process.memory_info().rss)
    assert 0 < peak < 10**9
    with site.client() as client:
        assert len(listed(client.get("/users/7/recommendations"))) == 10


def test_live_changes_to_the_sample_reach_a_real_model_only_by_force(tmp_path):
    site = Site(tmp_path)
    run(site, "build", "--space", "cosine")
    with site.client() as client:
        ok(client.delete("/users/7"))
    ratings = write_ratings(site, planted_ratings())
    with pytest.raises(SystemExit, match="changes that were made to the sample"):
        run(site, "build", "--ratings", ratings)
    run(site, "build", "--ratings", ratings, "--force")
    assert site.folder.load_current().model.data.users.row("7") is None


@pytest.mark.parametrize("new_input", [True, False])
def test_if_changed_does_not_undo_a_rollback_even_after_live_changes(site, new_input):
    def rate_and_build(movie):
        with site.client() as client:
            ok(client.put(f"/users/new/ratings/{movie}", json={"rating": 4}))
        return run(site, *words)

    words = "build", "--if-changed", "--space", "cosine", "--ratings", write_ratings(site, planted_ratings()[5:])
    if not new_input:
        run(site, *words)
    before = site.folder.names()
    assert "now current" in rate_and_build("space0")
    run(site, "models", "rollback")
    assert "was rolled back" in rate_and_build("space1")
    assert site.folder.names() == before


def test_every_follows_the_input_and_the_live_data_survives_a_failure_and_stops_when_told(site):
    words = "--ratings", write_ratings(site, [("just a header",)]), "--space", "cosine", "--every", "1s"
    with started(site, "build", *words) as builder:
        assert "error: " in read_until(builder, "The build failed")
        write_ratings(site, planted_ratings())
        read_until(builder, "now current")
        read_until(builder, "are unchanged")
        with site.client() as client:
            ok(client.put("/users/new/ratings/space0", json={"rating": 4}))
        read_until(builder, "now current")
        assert site.folder.load_current().model.data.users.row("new") is not None
        builder.terminate()
        builder.communicate(timeout=20)  # the pipe closes when its children have gone too
    assert builder.returncode == 0


@pytest.mark.parametrize("duration", ["0s", "10", "1w", "-1h", "h", "9999d"])
def test_a_bad_interval_is_refused(site, capsys, duration):
    with pytest.raises(SystemExit, match="2"):
        run(site, "build", "--every", duration)
    assert "such as 90s" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("before", "after", "replaces"), [(0.8, 1.1, False), (0.8, 1.01, True), (1.1, 1.2, True), (0.8, 0.9, True)]
)
def test_a_clear_loser_does_not_replace_a_winner(site, monkeypatch, before, after, replaces):
    def build(error, *options):
        figures = {"value": error, "baseline_value": 1.0, "standard_error": 0.01, "higher_is_better": False}
        score = Score(protocol="ratings", metric="rmse", cases=500, baseline="bias", **figures)
        monkeypatch.setattr(building, "fit_model", lambda *given: fit_model(*given)._replace(validation=[score]))
        run(site, "build", "--ratings", write_ratings(site, planted_ratings()), "--space", "cosine", *options)

    build(before, "--force")
    if not replaces:
        with pytest.raises(SystemExit, match=r"clearly loses.*rmse 1\.1000 \(bias 1\.0000\).*--force"):
            build(after)
        assert site.folder.current_manifest().validation[0].value == before
    build(after, *["--force"] * (not replaces))
    assert site.folder.current_manifest().validation[0].value == after


def test_an_old_copy_beside_the_ratings_is_not_taken_for_a_part(site):
    (folder := site.path / "export").mkdir()
    for name, rows in (("ratings.csv", planted_ratings()), ("ratings_old.csv", [("gone", "space0", 4, 10**9)])):
        write_ratings(site, rows).rename(folder / name)
    assert "ratings_old.csv" in run(site, "build", "--ratings", folder)
    assert site.folder.load_current().model.data.users.row("gone") is None
