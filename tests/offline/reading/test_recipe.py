"""docs/database.md, run as printed in one shell, but for its port and how often it builds."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psycopg

from tests.support.postgresql import PASSWORD
from tests.support.site import eventually, free_port, history, listed

RECIPE = (Path(__file__).parents[3] / "docs" / "database.md").read_text()
ROWS = """
    INSERT INTO films SELECT id, 'Film ' || id, 2000, ARRAY[(ARRAY['Drama', 'Comedy', 'Horror'])[1 + id % 3]],
        CASE WHEN id % 2 = 0 THEN '{US}' ELSE '{DE,US}' END::text[], (ARRAY['G', 'PG', 'R', NULL])[1 + id / 10]
    FROM generate_series(1, 39) id;
    INSERT INTO reviews SELECT member, film, 1 + (member + film) % 5, now() - film * interval '1 day'
    FROM generate_series(1, 30) member, generate_series(1, 39) film WHERE (member + film) % 7 IN (2, 3, 5);
"""


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", RECIPE, re.DOTALL))


def test_the_recipe_gives_filtered_lists_that_stay_in_step(postgresql, tmp_path):
    url, port = postgresql.new_database(), free_port()
    script = blocks("sh").replace("8000", str(port)).replace("--every 30m", "--every 1s")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("REELKIN_")}
    environment |= {"SITE_DATABASE": url, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    log = tmp_path / "log"
    with psycopg.connect(url, autocommit=True) as site, log.open("w") as output:
        site.execute(blocks("sql") + ROWS)
        seen = {film for (film,) in site.execute("SELECT film_id FROM reviews WHERE member_id = 1")}
        command = ["bash", "-ec", f'{script}\necho "$REELKIN_API_KEY" > key']
        options = {"cwd": tmp_path, "env": environment | {"no_proxy": "localhost"}, "start_new_session": True}
        shell = subprocess.Popen(command, stdout=output, stderr=output, **options)
        try:
            assert shell.wait() == 0, log.read_text()
            items, _ = json.JSONDecoder().raw_decode(log.read_text().partition('"items":')[2])
            assert {int(item["movie"]) for item in items} == {film for film in range(1, 20, 2) if film % 3 < 2} - seen

            headers = {"Authorization": f"Bearer {(tmp_path / 'key').read_text().strip()}"}
            with httpx.Client(base_url=f"http://localhost:{port}", headers=headers, trust_env=False) as client:
                assert history(client, 1)["7"] == 4.5
                site.execute("UPDATE films SET title = 'Corrected' WHERE id = 1")
                eventually(lambda: client.get("/movies/1").json()["title"] == "Corrected", seconds=120)

                gone = items[0]["movie"]
                site.execute(f"DELETE FROM reviews WHERE stars = 4.5; DELETE FROM films WHERE id = {gone}")
                eventually(lambda: gone not in listed(client.get("/users/1/recommendations?n=50")), seconds=120)
                eventually(lambda: "7" not in history(client, 1), seconds=120)
            assert PASSWORD not in log.read_text() + "".join(map(Path.read_text, tmp_path.rglob("*.json")))
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
