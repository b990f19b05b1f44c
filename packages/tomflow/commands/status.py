"""`tomflow status`: how far the study in params.yaml has come."""

from tomflow.commands.progress.time_left import current_time_left
from tomflow.commands.progress.work import doing, stage_line, stages_of, tally
from tomflow.runtime import layout, locks, slurm
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.layout import Stage
from tomflow.runtime.notes import CHECKS, checks_and_groups, read_note
from tomflow.runtime.publication import is_published, is_tracked


def print_status(plan: Plan) -> bool:
    """Say whether nothing has failed."""
    active = locks.is_held(locks.RUN)
    print(f"{plan.study.name}: " + (f"a run is active ({locks.owner()})." if active else "no run is active."))
    pending, stages = plan.pending(), stages_of(plan)
    for stage, counts in tally(plan.jobs.values(), (job.id for job in pending)).items():
        print(stage_line(stage, *counts))
    queue = slurm.queued()
    lines = [line for job in pending if (line := _describe(job, stages[job.id], queue))]
    lines += [f"{entry.state} the group {entry.group} in SLURM job {entry.slurm_id}" for entry in queue if entry.group]
    for step in checks_and_groups():
        if (note := read_note(step)) and note.failed:
            lines.append(f"FAILED {step}: {note.message}\n  Log: {note.log}")
        elif note and active and step in CHECKS:
            lines.append(f"RUNNING {step}\n  {CHECKS[step]}")
    for line in lines:
        print(line)
    if active and pending:
        print(current_time_left(pending))
    if not pending and is_published(plan):
        print(f"The study is complete. Report: {layout.REPORT}")
        if not is_tracked(plan):
            print("MLflow is behind. Run `tomflow sync`.")
    elif layout.REPORT.exists():
        print(f"The study is not complete. {layout.REPORT} and the tables are from an earlier run.")
    else:
        print("The study is not complete, and has no report yet.")
    return not any(line.startswith("FAILED") for line in lines)


def _describe(job: Job, stage: Stage, queue: list[slurm.Queued]) -> str | None:
    """None for a job that has not been started."""
    note, queued = read_note(job.key), next((entry for entry in queue if entry.makes(job)), None)
    if (held := locks.is_held(locks.of_job(job))) or queued:
        place = f" in SLURM job {queued.slurm_id}" if queued else ""
        line = f"{queued.state if queued else 'RUNNING'} {job.id}{place}" + (f": {note.message}" if note else "")
        return line + (f"\n  {doing(job, stage, note)}" if held else "")
    if job.manifest.exists():  # It has just ended.
        return None
    logs = ", ".join(str(log) for log in (note and note.log, slurm.log_of(job)) if log)
    if note and not note.failed:
        return f"INTERRUPTED {job.id} at: {note.message}. The next run resumes it.\n  Log: {logs}"
    if logs:
        return f"FAILED {job.id}: {note.message if note else 'it ended before tomflow started.'}\n  Log: {logs}"
    return None
