"""`python -m offline.evaluate`, from its options to its files."""

import html
import json
import re
import shlex
import sys

import pytest

from cli.main import main as reelkin
from offline.evaluate import main
from reelkin.artifacts.versions import ModelFolder
from tests.support.tables import camps


@pytest.fixture
def ratings(tmp_path):
    path = tmp_path / "<b>$_$ & more.csv"
    path.write_text("user,movie,rating,timestamp\n" + "".join("{},{},{},{:.0f}\n".format(*row) for row in camps()))
    return path


def evaluate(tmp_path, options, *paths):
    main([*options.split(), *map(str, paths), "--json", str(tmp_path / "new" / "rows.json")])
    return json.loads((tmp_path / "new" / "rows.json").read_text())


def test_a_default_run_gives_a_table_rows_and_a_report_that_stands_alone(ratings, tmp_path, capsys):
    rows = evaluate(tmp_path, "--cases 20 --ratings", ratings, "--report", tmp_path / "report.html")
    metrics = {
        protocol: {"ndcg", "recall", "coverage"} for protocol in ("live", "stream", "returning", "liked", "random")
    }
    metrics |= {"ratings": {"rmse", "mae", "answered"}, "watch-auc": {"auc"}}
    assert {(row["protocol"], row["metric"]) for row in rows} == {(key, one) for key in metrics for one in metrics[key]}
    assert {row["method"] for row in rows} == {
        *("learned", "cosine", "euclidean", "cosine-default", "lpp"),
        *("popularity", "trending", "live-trending", "bias", "lr-hashing"),
    }
    assert {row["aggregate"] for row in rows} == {None, "mean", "weighted", "majority"}
    assert all(row["low"] <= row["value"] <= row["high"] for row in rows if row["metric"] != "coverage")
    assert all(row["answer_ms"] > 0 and row["build_seconds"] > 0 and row["cases"] <= 20 for row in rows)

    printed, page = capsys.readouterr().out, (tmp_path / "report.html").read_text()
    assert all(f"{row['value']:.4f}" in printed and f"{row['value']:.4f}" in page for row in rows)
    assert page.count("data:image/png") == 7
    assert printed.count("Recommendation:") == page.count("Recommendation:") == 1
    assert set(re.findall(r'(?:src|href)="(#|\w*)', page)) == {"#", "data"}
    assert "<b>" not in page
    assert "&lt;b&gt;$_$ &amp; more.csv" in page


def test_the_reports_command_builds_what_it_recommends_from_any_folder(ratings, tmp_path, monkeypatch):
    monkeypatch.chdir(ratings.parent)
    options = "--protocol ratings --methods cosine --neighbors 3 --aggregate mean --scale 0 5 --report report.html"
    evaluate(tmp_path, options, "--ratings", ratings.name)
    command = html.unescape(re.search("<code>(.*)</code>", (tmp_path / "report.html").read_text())[1])
    monkeypatch.chdir(tmp_path / "new")
    monkeypatch.setenv("REELKIN_MODEL_DIR", str(tmp_path / "models"))
    reelkin(shlex.split(command)[1:])
    manifest, model = ModelFolder(tmp_path / "models").load_current()
    assert (manifest.space, manifest.choices["neighbors"], model.space.aggregate) == ("cosine", 3, "mean")
    assert (len(model.data.ratings), model.data.scale) == (len(camps()), (0, 5))


def test_the_published_form_carries_its_warning_everywhere(ratings, tmp_path, capsys):
    options = "--protocol watch-auc-published --methods cosine,popularity --neighbors 9,3 --ratings"
    rows = evaluate(tmp_path, options, ratings, "--report", tmp_path / "report.html", "--plots", tmp_path / "plots")
    assert [(row["method"], row["neighbors"]) for row in rows] == [("cosine", 3), ("cosine", 9), ("popularity", None)]
    for text in (capsys.readouterr().out, rows[0]["caveat"], (tmp_path / "report.html").read_text()):
        assert "the answers are in the query" in text
    assert (tmp_path / "plots" / "watch-auc-published.png").read_bytes().startswith(b"\x89PNG")


def test_figures_from_the_sample_say_that_it_is_simulated(tmp_path, capsys):
    rows = evaluate(tmp_path, "--protocol random --methods popularity --cases 1 --report", tmp_path / "report.html")
    assert all(row["simulated"] for row in rows)
    for text in (capsys.readouterr().out, (tmp_path / "report.html").read_text()):
        assert "sample is simulated" in text


def test_only_plots_need_the_extra(ratings, tmp_path, monkeypatch):
    for name in ("matplotlib", "jinja2"):
        monkeypatch.setitem(sys.modules, name, None)
    assert evaluate(tmp_path, "--methods lr-hashing --ratings", ratings)
    with pytest.raises(SystemExit, match=f"{re.escape(sys.executable)} .*matplotlib"):
        main(["--report", str(tmp_path / "report.html")])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--methods cosine,svd", "'svd' is not one of learned, cosine"),
        ("--neighbors 5,0", "greater than 0"),
        ("--neighbors 5,100000", "--neighbors is at most"),
        ("--cut 1", "between 0 and 1"),
        ("--methods cosine --dimensions 8", "only to learned and lpp"),
        ("--json .", "is a folder"),
    ],
)
def test_a_bad_option_is_refused_before_reading(options, reason, capsys):
    with pytest.raises(SystemExit) as refusal:
        main(options.split())
    printed = capsys.readouterr()
    assert reason in printed.err + str(refusal.value)
    assert not printed.out


def test_the_known_watch_figures_come_out_on_ml_10m(real_data, tmp_path, capsys):
    options = "--protocol watch-auc,watch-auc-published --methods cosine,euclidean,popularity,lr-hashing --ratings"
    rows = evaluate(tmp_path, options, real_data / "ml-10m.zip")
    found = {(row["protocol"], row["method"], row["neighbors"]): row["value"] for row in rows}
    for protocol, cosine, euclidean, popularity in (
        ("watch-auc-published", [0.907, 0.969, 0.990], [0.751, 0.852, 0.937], 0.986),
        ("watch-auc", [0.863, 0.924, 0.945], [0.658, 0.754, 0.857], 0.914),
    ):
        curves = [found[protocol, method, count] for method in ("cosine", "euclidean") for count in (5, 25, 200)]
        assert [*curves, found[protocol, "popularity", None]] == pytest.approx(
            [*cosine, *euclidean, popularity], abs=0.01
        )
    published = capsys.readouterr().out.rpartition("watch-auc-published")[2]
    assert "cosine passes lr-hashing from k = 25." in published
    assert "euclidean never passes" in published
