"""`tomflow status`: how far the study in params.yaml has come."""

from tomflow.runtime import layout, locks, slurm
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.notes import checks_and_groups, read_note
from tomflow.runtime.publication import is_published, is_tracked


def print_status(plan: Plan) -> bool:
    """Say whether nothing has failed."""
    active = locks.is_held(locks.RUN)
    print(f"{plan.study.name}: " + (f"a run is active ({locks.owner()})." if active else "no run is active."))
    for stage in layout.STAGES:
        if jobs := [job for job in plan.jobs.values() if job.stage == stage]:
            print(f"  {stage:<7}{sum(job.manifest.exists() for job in jobs):>5} of {len(jobs)}")
    queue = slurm.queued()
    lines = [line for job in plan.pending() if (line := _describe(job, queue))]
    lines += [f"{entry.state} the group {entry.group} in SLURM job {entry.slurm_id}" for entry in queue if entry.group]
    for step in checks_and_groups():
        if (note := read_note(step)) and note.failed:
            lines.append(f"FAILED {step}: {note.message}\n  Log: {note.log}")
    for line in lines:
        print(line)
    if not plan.pending() and is_published(plan):
        print(f"The study is complete. Report: {layout.REPORT}")
        if not is_tracked(plan):
            print("MLflow is behind. Run `tomflow sync`.")
    elif layout.REPORT.exists():
        print(f"The study is not complete. {layout.REPORT} and the tables are from an earlier run.")
    else:
        print("The study is not complete, and has no report yet.")
    return not any(line.startswith("FAILED") for line in lines)


def _describe(job: Job, queue: list[slurm.Queued]) -> str | None:
    """None for a job that has not been started."""
    note, queued = read_note(job.key), next((entry for entry in queue if entry.makes(job)), None)
    if queued or locks.is_held(locks.of_job(job)):
        place = f" in SLURM job {queued.slurm_id}" if queued else ""
        return f"{queued.state if queued else 'RUNNING'} {job.id}{place}" + (f": {note.message}" if note else "")
    logs = ", ".join(str(log) for log in (note and note.log, slurm.log_of(job)) if log)
    if note and not note.failed:
        return f"INTERRUPTED {job.id} at: {note.message}. The next run resumes it.\n  Log: {logs}"
    if logs:
        return f"FAILED {job.id}: {note.message if note else 'it ended before tomflow started.'}\n  Log: {logs}"
    return None
