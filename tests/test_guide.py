"""docs/guide.md, run as printed in one shell, but for its port and how often it builds."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
import pytest

from tests.support.postgresql import PASSWORD
from tests.support.site import eventually, free_port, history, listed

GUIDE = (Path(__file__).parents[1] / "docs" / "guide.md").read_text()
FILMS, UNLICENSED, UNRELEASED = range(1, 80), 9, 11
ROWS = f"""
    INSERT INTO titles SELECT id, 'Film ' || id, '2000-01-01', ARRAY[(ARRAY['Drama', 'Comedy', 'Horror'])[1 + id % 3]],
        ARRAY[(ARRAY['Tom Hanks', 'Meg Ryan', 'Sam Neill', 'Joan Chen', 'Ian Holm'])[1 + id % 5]],
        (ARRAY['G', 'PG', 'R', NULL])[1 + id / 20], CASE WHEN id % 2 = 0 THEN '{{US}}' ELSE '{{DE,US}}' END::text[],
        '2999-01-01'
    FROM generate_series(1, {FILMS[-1]}) id;
    UPDATE titles SET licensed_until = '2020-01-01' WHERE id = {UNLICENSED};
    UPDATE titles SET release_date = now() + interval '1 year' WHERE id = {UNRELEASED};
    INSERT INTO titles VALUES (100, 'A Show', '2010-01-01', '{{Drama}}', NULL, 'R', '{{US}}', '2999-01-01');
    INSERT INTO titles (id, title, parent, season, episode) VALUES (101, 'Pilot', 100, 1, 1), (102, 'End', 100, 1, 2);
    INSERT INTO reviews SELECT member, film, 1 + (member + film) % 5, now() - film * interval '1 day'
    FROM generate_series(1, 30) member, generate_series(1, {FILMS[-1]}) film WHERE (member + film) % 7 = 0;
    INSERT INTO plays SELECT member, film, 0.95, now() - film * interval '1 day'
    FROM generate_series(1, 30) member, generate_series(1, {FILMS[-1]}) film WHERE (member + film) % 7 = 6;
"""
SEEN = {film for film in FILMS if (1 + film) % 7 in (0, 6)}  # by member 1
ON_OFFER = set(FILMS) - {UNLICENSED, UNRELEASED}


def blocks(language, text):
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def movies(*lists):
    return [int(item["movie"]) for one in lists for item in one["items"]]


@pytest.fixture(scope="module")
def guide(postgresql, tmp_path_factory):
    """What each section prints is in a file under its heading."""
    url, port, folder = postgresql.new_database(), free_port(), tmp_path_factory.mktemp("guide")
    sections = [section.partition("\n") for section in GUIDE.split("\n## ")[1:]]
    script = "".join(f'exec > "{heading}"\n{blocks("sh", text)}' for heading, _, text in sections)
    script = script.replace("8000", str(port)).replace("--every 30m", "--every 1s")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("REELKIN_")}
    environment |= {"SITE_DATABASE": url, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def replies(heading):
        return [json.loads(line) for line in (folder / heading).read_text().splitlines() if line.startswith("{")]

    def printed():
        return "".join(file.read_text() for file in folder.iterdir() if file.is_file())

    with psycopg.connect(url, autocommit=True) as site, (folder / "errors").open("w") as errors:
        site.execute(blocks("sql", GUIDE) + ROWS)
        command = ["bash", "-ec", f'{script}\necho "$REELKIN_API_KEY" > key']
        options = {"cwd": folder, "env": environment | {"no_proxy": "localhost"}, "start_new_session": True}
        shell = subprocess.Popen(command, stderr=errors, **options)
        try:
            assert shell.wait() == 0, printed()
            headers = {"Authorization": f"Bearer {(folder / 'key').read_text().strip()}"}
            with httpx.Client(base_url=f"http://localhost:{port}", headers=headers, trust_env=False) as client:
                yield SimpleNamespace(replies=replies, printed=printed, folder=folder, site=site, client=client)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def test_the_home_page_and_a_titles_page_offer_what_is_licensed_and_unseen(guide):
    (home,), (similar, prediction) = guide.replies("The home page"), guide.replies("A title's page")
    shown = movies(*home["rows"])
    assert {"for_you", "because"} <= {row["kind"] for row in home["rows"]}
    assert len(shown) == len(set(shown))
    assert {*shown, *movies(similar)} <= ON_OFFER - SEEN | {100}
    assert len(similar["items"]) == 10
    assert prediction["source"] == "personal"


def test_playback_leads_to_the_next_episode_and_to_the_continue_row(guide):
    *_, following, home = guide.replies("Playback and its end")
    assert movies(following)[0] == 102
    assert {item["movie"]: item["progress"] for item in home["rows"][0]["items"]} == {"2": 0.4, "102": 0}


def test_search_finds_an_actors_comedies(guide):
    (found,) = guide.replies("Search")
    expected = {film for film in ON_OFFER if film % 15 == 10}
    assert set(movies(found)[: len(expected)]) == expected


def test_a_child_gets_only_what_the_token_allows(guide):
    (home,) = guide.replies("A child's profile")
    assert home["rows"]
    assert max(movies(*home["rows"])) < 40


def test_a_newcomers_picks_count_and_move_to_their_account(guide):
    assert guide.replies("Sign-up")[1]["source"] == "personal"
    assert list(history(guide.client, 900)) == ["4"]


def test_a_list_keeps_to_licences_and_the_region(guide):
    _, licensed = guide.replies("Licence windows")
    assert set(movies(licensed)) == {film for film in ON_OFFER if film % 2} - SEEN - {3, 7}


def test_each_reader_gets_five_picks_and_a_title_has_an_audience(guide):
    (export,), (audience,) = (guide.folder / "sent").iterdir(), guide.replies("An email")
    rows = list(csv.DictReader(export.read_text("utf-8-sig").splitlines()))
    assert len(rows) == 5 * 30
    assert {int(row["movie"]) for row in rows} <= ON_OFFER - {3} | {100}
    assert audience["items"]
    assert not any("5" in history(guide.client, member["user"]) for member in audience["items"])


def test_asking_for_the_home_page_enrolls_a_member(guide):
    _, home, result = guide.replies("An experiment")
    assert bool(home["rows"]) == (home["variant"] == "reelkin")
    assert result["winner"] is None
    eventually(lambda: sum(one["users"] for one in guide.client.get("/experiments/switch").json()["variants"]) == 1)


def test_the_tables_stay_in_charge(guide):
    client, site = guide.client, guide.site
    assert history(client, 1)["7"] == 4.5
    site.execute("UPDATE titles SET title = 'Corrected' WHERE id = 1")
    eventually(lambda: client.get("/movies/1").json()["title"] == "Corrected", seconds=120)

    gone = listed(client.get("/users/1/recommendations"))[0]
    site.execute(f"DELETE FROM reviews WHERE stars = 4.5; DELETE FROM titles WHERE id = {gone}")
    eventually(lambda: gone not in listed(client.get("/users/1/recommendations?n=99")), seconds=120)
    eventually(lambda: "7" not in history(client, 1), seconds=120)
    assert PASSWORD not in guide.printed() + "".join(map(Path.read_text, guide.folder.rglob("*.json")))
