"""An arm's examples: choosing them, and reading them back."""

from collections.abc import Callable

from tomflow.examples import Order, checksums_of, load_examples
from tomflow.jobs.data import require_unchanged
from tomflow.jobs.task import Task
from tomflow.plan.examples import Counting, ExamplesSpec
from tomflow.plan.graph import Job, Plan
from tomflow.plan.rereading import READER
from tomflow_core.records import Example
from tomflow_core.tables import read_records, write_records


def examples(task: Task) -> None:
    spec, folder = task.spec(ExamplesSpec), task.downloaded
    if spec.is_on_hub:
        from tomflow_data import hub_sets

        folder = hub_sets.download(spec.data, spec.revision)
        task.facts["resolved"] = f"{spec.data}@{folder.name}"
    tokens_of = _counter(task, spec.counting, pairs=spec.stage == "dpo") if spec.counting else None
    chosen = load_examples(spec, folder, Order(spec.stage, spec.count, spec.held_out, tokens_of, spec.labels))
    require_unchanged(spec.data, checksums_of(spec), spec.checksums)
    write_records(task.out / "examples.parquet", Example, chosen.examples)
    if chosen.held_out:
        write_records(task.out / "held_out.parquet", Example, chosen.held_out)
    task.facts.update(rows=len(chosen.examples), stories=len({each.cluster for each in chosen.examples}), reader=READER)
    task.dropped.update(chosen.dropped)


def read_examples(job: Job, name: str = "examples") -> list[Example]:
    path = job.directory / f"{name}.parquet"
    return read_records(path, Example) if name == "examples" or job.settings["held_out"] else []


def examples_of(plan: Plan, training: Job) -> tuple[list[Example], list[Example]]:
    """Those to train on and those held out. One part of a mix may train on a story that another holds out."""
    parts = plan.inputs(training, "examples").values()
    trained = [each for part in parts for each in read_examples(part)]
    seen = {each.story or each.prompt for each in trained}
    held_out = [each for part in parts for each in read_examples(part, "held_out")]
    return trained, [each for each in held_out if (each.story or each.prompt) not in seen]


def _counter(task: Task, counting: Counting, *, pairs: bool) -> Callable[[Example], int]:
    from tomflow.jobs.checkpoints import base_weights
    from tomflow_models.encoding import Encoder
    from tomflow_train.rows import encode_row

    encoder = Encoder(base_weights(task.plan.jobs[task.job.inputs["tokenizer"]]).path, counting.format)

    def tokens_of(example: Example) -> int:
        row = encode_row(example, encoder, counting.max_length, pairs=pairs)
        return row.tokens if row else 0

    return tokens_of
