"""When the current model stays: because nothing has changed, or because the new one would be worse."""

from reelkin.artifacts.manifest import LiveMark, Manifest, Score
from reelkin.artifacts.versions import ModelFolder
from reelkin.base.errors import InputError, ModelError

_CLEARLY = 2  # standard errors


def why_not_to_build(folder: ModelFolder, current: Manifest, fingerprint: str, mark: LiveMark | None) -> str | None:
    """For `--if-changed`. Live changes alone never undo a rollback."""
    for other in folder.manifests():
        if fingerprint == other.fingerprint and other.version not in folder.names():
            return f"the input and the options are those of {other.version}, which was rolled back"
    if fingerprint in current.rolled_back:
        return "the input and the options are those of a version that was rolled back"
    if fingerprint == current.fingerprint:
        unchanged = mark is None or mark.position == 0 or mark == current.live
        return "the input, the options and the live data are unchanged" if unchanged else None
    return None


def check_input(current: Manifest, simulated: bool, ratings: int, *, has_live_changes: bool) -> None:
    if current.simulated:
        if has_live_changes and not simulated:
            raise InputError(
                "the database holds live changes that were made to the sample, whose ids mean other users and movies: "
                "stop the server and empty the database (by default, delete live.db* in the model folder), "
                "or give --force to keep them"
            )
    elif simulated:
        raise InputError(
            f"the current model was built from {current.source}, and the sample would replace it: "
            "give --ratings, or --force"
        )
    elif 2 * ratings < current.counts.ratings:
        raise InputError(
            f"the input has {ratings:,} ratings, under half of the current model's {current.counts.ratings:,}: "
            "check that it is whole, or give --force"
        )


def check_validation(current: Manifest, scores: list[Score]) -> None:
    """Refuse a model that clearly loses to a baseline on a measure where the current one beat its own."""
    beaten = {(score.protocol, score.metric): score for score in current.validation if score.lead > 0}
    for score in () if current.simulated else scores:
        before = beaten.get((score.protocol, score.metric))
        if before and score.standard_error is not None and score.lead < -_CLEARLY * score.standard_error:
            raise ModelError(
                f"the new model clearly loses to its baseline in validation [{score}], and model {current.version} "
                f"beat its own [{before}], so that one stays current: check the input, or give --force"
            )
