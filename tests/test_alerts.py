"""Failed builds show on the server, and the alert rules fire on metrics that it really has."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.commands import killed_at, run
from tests.support.site import Site, metric, ok, refusal

RULES = Path(__file__).parents[1] / "prometheus"
FAILURES, LAST_SUCCESS = "reelkin_build_failures_in_a_row", "reelkin_build_last_success_seconds"


def fail_to_build(site):
    with pytest.raises(SystemExit, match=r"gone\.csv"):
        run(site, "build", "--ratings", site.path / "gone.csv")


def test_the_rules_pass_their_tests_and_name_only_metrics_that_are_served(built):
    if not (promtool := shutil.which("promtool")):
        pytest.skip("promtool is not installed")
    subprocess.run([promtool, "test", "rules", RULES / "alerts_test.yml"], check=True)
    with built.client() as client:
        served = set(re.findall(r"^reelkin_\w+", client.get("/metrics").text, re.MULTILINE))
    assert set(re.findall(r"reelkin_\w+", (RULES / "alerts.yml").read_text())) <= served


def test_builds_that_fail_or_are_killed_are_counted_until_a_check_succeeds(site):
    site.build("--space=cosine")
    inputs = "--ratings", site.path / "ratings.csv", "--movies", site.path / "movies.csv", "--space=cosine"
    with site.client(public_reads=True) as client:
        first = metric(client, LAST_SUCCESS)
        assert (metric(client, FAILURES), first) == (0, pytest.approx(time.time(), abs=600))
        killed_at(site, "offline.building.fit_model", 1, "build", *inputs)
        fail_to_build(site)
        assert (metric(client, FAILURES), metric(client, LAST_SUCCESS)) == (2, first)
        assert "gone.csv" in ok(client.get("/model"))["builds"]["last_error"]
        public = ok(client.get("/model", headers={"Authorization": "", "X-Forwarded-For": "192.0.2.1"}))["builds"]
        assert (public["failures_in_a_row"], public["last_error"]) == (2, None)

        assert "stays current" in run(site, "build", *inputs, "--if-changed")
        assert metric(client, FAILURES) == 0
        assert metric(client, LAST_SUCCESS) > first


def test_a_server_with_no_model_says_that_the_builds_fail(tmp_path):
    fail_to_build(site := Site(tmp_path))
    with site.client() as client:
        assert "the last build failed" in refusal(client.get("/readyz"), 503)
        assert metric(client, FAILURES) == 1
