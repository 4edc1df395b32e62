"""Starting, reading and stopping experiments."""

from app.routes.stored_pages import DEFAULT, PAGE, current_documents
from app.schemas.experiments import Assignments, ExperimentResult, Experiments, NewExperiment, VariantResult
from app.schemas.values import PathId
from app.serving.context import Context, KeyHolder, Trusted, Writer
from app.serving.examples import THROWAWAY
from app.serving.lean import lean
from app.serving.problems import ProblemError
from app.serving.route import Refusals, api_router
from reelkin.base.errors import FieldError
from reelkin.live.documents import Documents
from reelkin.live.experiments import EXPERIMENT, experiments_in, running_in
from reelkin.measuring.experiments import Experiment, Outcome

router = api_router("Measuring")

_TAKEN: Refusals = {409: {"description": "Another experiment has this name, or this page."}}
_EXAMPLE = NewExperiment.model_validate(NewExperiment.model_json_schema()["examples"][0])


@router.get("/experiments")
async def list_experiments(context: KeyHolder) -> Experiments:
    """Each with its result so far."""
    found = sorted(experiments_in(await current_documents(context)), key=lambda one: (bool(one.outcome), -one.started))
    return {"items": [await _standing(context, experiment) for experiment in found]}


@router.put("/experiments/{name}", responses=_TAKEN)
async def start_experiment(context: Writer, name: PathId, body: NewExperiment) -> ExperimentResult:
    """Split the users of a page between variants, from now on. Sending the same again changes nothing."""
    context.require_model()
    follower, experiment = context.service.follower, _defined(name, body, context.now)
    if name not in THROWAWAY:
        experiment = await follower.ask(lambda _: _start(follower.documents, experiment))
    return await _standing(context, experiment)


@router.get("/experiments/{name}")
async def read_experiment(context: KeyHolder, name: PathId) -> ExperimentResult:
    """Look as often as you like, and stop when there is a winner: the intervals allow for that."""
    return await _standing(context, await _named(context, name))


@router.post("/experiments/{name}/stop")
async def stop_experiment(context: Writer, name: PathId) -> ExperimentResult:
    """Everyone gets the page that they ask for again. The result is kept as it stands now."""
    experiment, follower = await _named(context, name), context.service.follower
    if experiment.outcome is None and name not in THROWAWAY:
        outcome = await context.service.outcomes.final(context.live, experiment)
        await follower.ask(lambda _: _stop(follower.documents, experiment, outcome))
    return await _standing(context, await _named(context, name))


@router.delete("/experiments/{name}", status_code=204)
async def delete_experiment(context: Writer, name: PathId) -> None:
    """With its result, whether or not it was stopped."""
    follower = context.service.follower
    await follower.ask(lambda _: follower.documents.save((EXPERIMENT, name), None))


@router.get("/users/{user}/experiments")
@lean
async def enroll_user(context: Trusted, user: PathId) -> Assignments:
    """The user's variant in each running experiment. This enrolls them, as being served the page does."""
    live, service = context.live, context.service
    return {
        "items": [
            {"experiment": one.name, "variant": service.recorder.enroll(live, one, user, context.now).name}
            for one in running_in(service.follower.documents.current)
        ]
    }


def _defined(name: str, body: NewExperiment, now: float) -> Experiment:
    return Experiment(name=name, page=body.page, variants=body.with_fractions(), started=now)


def _start(documents: Documents, new: Experiment) -> Experiment:
    """New shares would move users between variants, and new pages would mix two experiments in one result."""
    documents.follow()
    for old in experiments_in(documents.current):
        if old.name == new.name:
            if old.outcome or (old.page, old.variants) != (new.page, new.variants):
                fault = "be started again" if old.outcome else "be changed"
                raise ProblemError(409, f"experiment {new.name!r} can't {fault}: delete it, or use another name")
            return old
    pages = {"page": new.page} | {f"variants[{at}].page": one.page for at, one in enumerate(new.variants)}
    for field, page in pages.items():
        if page not in (None, DEFAULT) and (PAGE, page) not in documents.current:
            raise FieldError(field, f"there is no page {page!r}: store it first, with PUT /pages/{{name}}")
    if rival := next((one for one in running_in(documents.current) if one.page == new.page), None):
        raise ProblemError(409, f"experiment {rival.name!r} is running on page {new.page!r}: stop it first")
    documents.save((EXPERIMENT, new.name), new.model_dump_json(), 0)
    return new


def _stop(documents: Documents, experiment: Experiment, outcome: Outcome) -> None:
    """Unless someone else has ended it meanwhile."""
    documents.follow()
    if experiment in running_in(documents.current):
        key, stopped = (EXPERIMENT, experiment.name), experiment.model_copy(update={"outcome": outcome})
        documents.save(key, stopped.model_dump_json(), documents.current[key].version)


async def _named(context: Context, name: str) -> Experiment:
    if name in THROWAWAY:
        return _defined(name, _EXAMPLE, context.now)
    for experiment in experiments_in(await current_documents(context)):
        if experiment.name == name:
            return experiment
    raise ProblemError.in_field("name", f"there is no experiment {name!r}", 404)


async def _standing(context: Context, experiment: Experiment) -> ExperimentResult:
    outcome = experiment.outcome or await context.service.outcomes.current(context.live, experiment)
    last = outcome.looks[-1]
    pairs = zip(experiment.variants, last.variants, strict=True)
    return ExperimentResult(
        name=experiment.name,
        page=experiment.page,
        started=experiment.started,
        stopped=last.time if experiment.outcome else None,
        as_of=last.time,
        variants=[VariantResult(**dict(variant) | dict(standing)) for variant, standing in pairs],
        **dict(outcome),
    )
