import subprocess
import sys

import httpx
import psutil

from tests.support.site import KEY, eventually, free_port, metric, ok

LISTS = 'reelkin_requests_total{route="GET /users/{user}/recommendations",status="200"}'


def test_metrics_count_requests_and_fallbacks(client):
    for user in ("s0", "nobody", "nobody"):
        ok(client.get(f"/users/{user}/recommendations"))
        ok(client.get("/predict", params={"user": user, "movie": "space0"}))
    client.get("/predict")
    client.get("/movies/nothing")
    assert metric(client, 'reelkin_recommendations_total{source="personal"}') == 1
    assert metric(client, 'reelkin_recommendations_total{source="popular"}') == 2
    assert metric(client, 'reelkin_predictions_total{source="baseline"}') == 2
    assert metric(client, 'reelkin_requests_total{route="GET /predict",status="422"}') == 1
    assert metric(client, 'reelkin_requests_total{route="GET /movies/{movie}",status="404"}') == 1
    assert metric(client, 'reelkin_request_duration_seconds_count{route="GET /predict"}') == 4
    assert metric(client, 'reelkin_request_duration_seconds_bucket{le="+Inf",route="GET /predict"}') == 4
    assert metric(client, 'reelkin_request_duration_seconds_sum{route="GET /predict"}') > 0
    assert metric(client, "reelkin_model_age_seconds") > 0


def test_gunicorns_workers_are_all_counted_even_after_the_temporary_folder_is_cleaned(site):
    port, temporary = free_port(), site.path / "temporary"
    temporary.mkdir()
    command = [
        "gunicorn",
        "app.main:app",
        "-k",
        "uvicorn.workers.UvicornWorker",
        "-w2",
        "--preload",
        f"-b127.0.0.1:{port}",
    ]
    environment = site.environment() | {"TMPDIR": str(temporary)}
    headers = {"Authorization": f"Bearer {KEY}", "Connection": "close"}
    with (
        site.log.open("w") as log,
        subprocess.Popen([sys.executable, "-m", *command], env=environment, stderr=log) as gunicorn,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=30, trust_env=False) as client,
    ):
        try:
            eventually(lambda: site.log.read_text().count("Serving model") == 2, seconds=180)
            for worker in psutil.Process(gunicorn.pid).children():
                worker.suspend()  # so that the other one answers
                try:
                    for _ in range(5):
                        ok(client.get("/users/s0/recommendations"))
                finally:
                    worker.resume()
            eventually(lambda: metric(client, LISTS) == 10)
            for folder in temporary.glob("reelkin-metrics-*"):
                folder.rename(site.path / folder.name)  # in one step, since the workers go on writing there
            eventually(lambda: metric(client, LISTS) == 10)
        finally:
            gunicorn.terminate()
