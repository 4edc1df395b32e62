"""Builds and exports on a real Dask scheduler, with two worker processes on loopback."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import distributed
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.support.arrays import arrays_of
from tests.support.commands import REELKIN, read_until, run, started
from tests.support.site import Site, eventually, free_port, ok

DASK = str(Path(REELKIN).with_name("dask"))


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, a client of it, and the workers' processes."""
    site, port = Site(tmp_path), free_port()
    address, quiet = f"tcp://127.0.0.1:{port}", {"program": DASK, "stdout": subprocess.DEVNULL}
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(started(site, "scheduler", f"--port={port}", *local, **quiet))
        worker = ["worker", address, "--nthreads=1", "--no-nanny", *local]
        workers = [stack.enter_context(started(site, *worker, **quiet)) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield address, client, workers


def arrays(site):
    return arrays_of(site.folder.load_current().model)


def test_a_cluster_that_loses_a_worker_builds_and_exports_what_one_machine_does(cluster, tmp_path):
    address, client, workers = cluster
    local, shared = Site(tmp_path / "local"), Site(tmp_path)
    run(local, "build")

    with started(shared, "build", "--scheduler", address) as build:
        read_until(build, "Fitting user vectors")
        eventually(lambda: all(client.processing().values()), seconds=60)
        workers[0].kill()
        printed = build.communicate(timeout=180)[0]
    assert build.returncode == 0, printed
    assert len(client.nthreads()) == 1
    expected, found = arrays(local), arrays(shared)
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        if array.dtype.kind == "S":
            assert found[name].tolist() == array.tolist(), name
        else:
            np.testing.assert_allclose(found[name], array, rtol=1e-3, atol=1e-4, err_msg=name)

    for site, name, options in ((local, "local", []), (shared, "shared", ["--scheduler", address])):
        with site.client() as api:
            ok(api.put("/movies/1", json={"hidden": True}))
            ok(api.put("/users/new/ratings/2", json={"rating": 5, "timestamp": 1_700_000_000}))
        run(site, "export", tmp_path / f"{name}.parquet", *options)
    assert_frame_equal(*(pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("local", "shared")), rel_tol=1e-3)
    assert not list(shared.folder.path.glob(".*"))


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("offline.compute.cluster._PATIENCE", 1)
    with pytest.raises(SystemExit, match="no Dask scheduler answers at tcp://127"):
        run(Site(tmp_path), "build", "--scheduler", f"tcp://127.0.0.1:{free_port()}")
