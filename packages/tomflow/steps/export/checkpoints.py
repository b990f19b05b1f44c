"""Finding one of a study's checkpoints by its name, and the weights behind it."""

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.labels import Label
from tomflow.runtime.outdated import Outdated
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.steps.infer.plan import replies_of
from tomflow.steps.stats.plan import labels_of
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.store import read_intact
from tomflow_models.settings import Checkpoint


def find_checkpoint(plan: Plan, name: str) -> Label:
    """The seed may be left out where there is only one."""
    labels = labels_of(plan)
    found = [each for each in labels if each.name == name] or [each for each in labels if each.condition == name]
    if len(found) > 1:
        raise TomflowError(f"{name} has {len(found)} seeds. Name one: {', '.join(each.name for each in found)}.")
    if not found:
        # With a seed in its name, a checkpoint would seem further from a short name than the untrained model does.
        names = {*(each.name for each in labels), *(each.condition for each in labels)}
        raise TomflowError(f"The study has no checkpoint {name}. {suggest(name, names)}")
    return found[0]


def asking_job(plan: Plan, label: Label) -> Job:
    """Its settings and inputs say how the study asks the checkpoint."""
    return replies_of(plan.jobs, label)[0]


def stages_of(plan: Plan, label: Label) -> list[Job]:
    """The jobs that trained it, in their order."""
    stages, job = list[Job](), asking_job(plan, label)
    while "adapter" in job.inputs:
        stages.insert(0, job := plan.input(job, "adapter"))
    return stages


def stored_checkpoint(plan: Plan, label: Label, *, to_load: bool = True) -> Checkpoint:
    """As the study loads it. It raises if what that is made of is missing, damaged or out of date."""
    job = asking_job(plan, label)
    if missing := _missing(plan, label):
        ready = [each.name for each in labels_of(plan) if not _missing(plan, each)]
        others = f", or name one that is: {', '.join(ready)}" if ready else ""
        raise TomflowError(
            f"{label.name} is not ready: the job {missing[0].id} has not run with the settings in params.yaml. "
            f"Run `snakemake all` or `dvc pull`{others}."
        )
    for part in _parts(plan, label):
        read_intact(part.directory)
    for stage in stages_of(plan, label):
        if reason := Outdated(plan).reason(stage):
            raise TomflowError(f"{reason} Run `tomflow verify --repair`, then the workflow again.")
    return checkpoint_of(plan, job, to_load=to_load)


def _parts(plan: Plan, label: Label) -> list[Job]:
    job = asking_job(plan, label)
    return [*stages_of(plan, label), *(plan.input(job, role) for role in ("strength", "model") if role in job.inputs)]


def _missing(plan: Plan, label: Label) -> list[Job]:
    return [part for part in _parts(plan, label) if not part.manifest.exists()]
