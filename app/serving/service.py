"""One worker's resources, which the app's lifespan owns."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from threadpoolctl import threadpool_limits

from app.serving.access import Gate
from app.serving.following import Follower
from app.serving.loading import Loader, WarmUp
from app.serving.metrics import Metrics
from app.serving.outcomes import Outcomes
from app.serving.reading import Uploads
from app.serving.recording import Recorder
from app.serving.work import Workers
from app.serving.writing import Writer
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.settings import Settings
from reelkin.live.model import LiveModel
from reelkin.models.neighbors import search_on_one_thread


class Service:
    def __init__(self, settings: Settings, warm_up: WarmUp) -> None:
        self.settings = settings
        self.gate, self.uploads, self.workers, self.metrics = Gate(settings), Uploads(), Workers(), Metrics()
        self.follower = Follower(settings)
        self.writer = Writer(self.follower)
        self.recorder = Recorder(settings, self.writer.idle)
        self.outcomes = Outcomes(self.recorder)

        def make_ready(live: LiveModel) -> None:
            warm_up(live)
            self.recorder.start()

        self.loader = Loader(ModelFolder(settings.model_dir), self.follower, self.metrics, make_ready)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        threadpool_limits(1)  # there is a worker for each core
        search_on_one_thread()
        with closing(self.workers), self.metrics.running(), self.recorder.running():
            async with self.follower.running(), self.writer.running(), self.loader.running():
                yield
