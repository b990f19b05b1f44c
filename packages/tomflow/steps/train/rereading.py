"""Whether stored examples of a file or a Hub data set still stand, now that it is read with more care.

A higher version for all would train every arm again. So examples that an earlier reader stored are compared, once,
with what is read today. They keep their fingerprint if they are the same, and are replaced under another if not.
"""

from dataclasses import replace
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Job
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.train.choosing import Order, TooFewError, load_examples
from tomflow.study.arms import Data
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.hashing import digest
from tomflow_core.records import Example
from tomflow_core.store import MANIFEST, Manifest, read_intact, read_manifest

READER = 2
ADDED_FIELDS = ("roles", "messages", "instruction")
"""Of an example, since the first reader."""


class ExamplesFacts(DataFacts):
    reader: int = 1
    """The first noted nothing."""
    conversations: int | None = None
    """How many examples keep their turns. None from before any did."""


def settled(data: Data, order: Order, *, usual: Job, earlier: Job, corrected: Job) -> Job:
    """`earlier` is the job as the first reader knew it, which had no `ignore`."""
    if stored(corrected):
        return corrected
    if not (found := _by_first_reader(earlier)):
        return usual
    folder, made = found
    note = layout.HASHES / f"reading.{digest([READER, usual.fingerprint, made.content])[:16]}"
    if not note.exists() and (same := _reads_the_same(data, order, folder, made)) is not None:
        write_atomically(note, "same" if same else "different")
    if note.exists() and note.read_text() == "different":
        return corrected
    return usual.model_copy(update={"fingerprint": earlier.fingerprint})


def is_unconfirmed(job: Job) -> bool:
    """Its examples are the first reader's, from a Hub data set that is not here to compare them with."""
    found = _by_first_reader(job)
    return bool(found and found[1].facts_as(DataFacts).resolved and not _source_of(found[1]))


def stored(job: Job) -> Path | None:
    """The run has yet to move a result to where it belongs, or to bring it back from its backup."""
    places = [root / "data" / job.id / job.fingerprint for root in (layout.RESULTS, layout.PRIVATE)]
    return next(
        (path for path in (*places, layout.shared(layout.BACKUPS) / job.key) if (path / MANIFEST).exists()), None
    )


def _by_first_reader(job: Job) -> tuple[Path, Manifest] | None:
    try:
        made = read_manifest(folder) if (folder := stored(job)) else None
    except TomflowError:  # `tomflow verify` names it.
        return None
    return (folder, made) if folder and made and made.facts_as(ExamplesFacts).reader < READER else None


def _source_of(made: Manifest) -> Path | None:
    from tomflow_data.hub_sets import at_hand

    name, _, commit = str(made.facts_as(DataFacts).resolved).rpartition("@")
    return at_hand(name, commit)


def _reads_the_same(data: Data, order: Order, folder: Path, made: Manifest) -> bool | None:
    """None if that cannot be told here. A source that is refused today is refused here."""
    from tomflow_core.tables import read_records

    try:
        read_intact(folder)
    except TomflowError:
        return None
    if not (source := _source_of(made) if data.is_on_hub else Path()):
        return None
    paths = (folder / f"{name}.parquet" for name in ("examples", "held_out"))
    trained, held_out = (read_records(path, Example) if path.exists() else [] for path in paths)
    try:
        # A size in tokens takes the first examples that fit, so their number stands for it, and needs no tokenizer.
        today = load_examples(data, source, replace(order, size=order.size and len(trained)))
    except TooFewError:
        return False
    unused = set(ADDED_FIELDS) | (set() if order.stage == "dpo" else {"rejected"})
    now, then = (
        [each.model_dump(exclude=unused) for each in both]
        for both in (today.examples + today.held_out, trained + held_out)
    )
    return now == then
