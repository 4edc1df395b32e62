"""Publishing a version, and seeing to it that an erased user has left every version by the third build."""

import numpy as np

from offline.building.encoding import with_meanings
from offline.commands.console import Progress
from offline.compute.executor import Executor
from offline.fitting.model import fit_model
from offline.live_merge import LiveMerge
from offline.upgrading import options_of, read_version
from reelkin.artifacts.data import read_meanings
from reelkin.artifacts.manifest import Counts, Description, Manifest
from reelkin.artifacts.versions import KEPT_VERSIONS, ModelFolder
from reelkin.base.settings import Settings
from reelkin.data.dataset import Dataset
from reelkin.models.model import Model


def publish(folder: ModelFolder, model: Model, description: Description, live: LiveMerge) -> Manifest:
    """A rollback would let an old version stay for longer, so builds are counted whatever became of them."""
    others = folder.manifests()
    recent = [_position(description), *(others[0].recent_builds if others else ())][:KEPT_VERSIONS]
    due = [one.position for one in live.erasures if len(recent) == KEPT_VERSIONS and one.position <= recent[-1]]
    overdue = [other.version for other in others if _position(other) < max(due, default=0)]
    return folder.publish(model, description.model_copy(update={"recent_builds": recent}), dropping=overdue)


def build_without_erased(folder: ModelFolder, settings: Settings, executor: Executor) -> None:
    """For when the input gives no new version. If one on disk is older than an erasure, the current version's own data
    is fitted again, so that a rollback stands.
    """
    if (current := folder.current_manifest()) is None:
        return
    live, others = LiveMerge(settings, current), folder.manifests()
    if not live.erasures or all(_position(other) >= live.erasures[-1].position for other in others):
        return
    progress = Progress()
    progress(f"Building again from the data of model {current.version}, so that erased users leave the disk")
    path = folder.path_of(current.version)
    data = live.merge(read_version(path), is_input=False).dataset()
    if earlier := read_meanings(path):  # the merge may have added or changed movies
        data = with_meanings(data, earlier.encoder, earlier, progress)
    fitted = fit_model(data, options_of(current), executor, progress)
    rolled_back = [other.fingerprint for other in others if other.version not in folder.names()]
    changed = fitted.described() | {
        "counts": counts_of(data),
        "live": live.mark,
        "build_seconds": round(progress.seconds, 1),
        "rolled_back": [*current.rolled_back, *rolled_back],
    }
    progress(f"Model {publish(folder, fitted.model, current.model_copy(update=changed), live).version} is current")


def counts_of(data: Dataset) -> Counts:
    rated, listed = np.count_nonzero(data.ratings.watch_counts()), np.count_nonzero(data.catalog.listed)
    return Counts(ratings=len(data.ratings), users=len(data.users), movies=int(rated), catalog=int(listed))


def _position(version: Description) -> int:
    return version.live.position if version.live else 0
