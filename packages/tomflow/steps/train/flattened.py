"""Stored examples whose conversations an earlier tomflow wrote out as text, also for chat models.

They were not misread, so nothing that was trained on them is trained again. An arm that is added to such a study takes
the same data as text too, or it would differ from the others in more than its settings say.
"""

import re
from collections.abc import Callable
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Job
from tomflow.runtime.privacy import Origin, manifests_of
from tomflow.steps.train.rereading import ExamplesFacts, stored
from tomflow.study.arms import Conversations, Data
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.records import Example
from tomflow_core.store import Manifest, read_intact

_TRANSCRIPT = re.compile(r"^(?:System|User|Assistant): .*[^\n]\nAssistant:\Z", re.DOTALL | re.MULTILINE)


class _Stored(Origin):
    as_before: bool = False


def with_conversations(data: Data, checksums: dict[str, str], job: Callable[[Conversations | None, bool], Job]) -> Job:
    """`job` makes the job for a value of `conversations`, and for whether only earlier results chose that."""
    wanted, earlier = data.conversations, _flattened(data, checksums)
    if wanted == "turns":
        return job("turns", False) if earlier or stored(job("turns", False)) else job(None, False)
    if not (wanted or earlier):
        return job(None, False)
    usual = job(None, not wanted)
    return usual if (folder := stored(usual)) and folder.resolve() in earlier else job("text", not wanted)


def _flattened(data: Data, checksums: dict[str, str]) -> set[Path]:
    """The stored results of this data that hold conversations as text, though nobody asked for that."""
    folders = [folder for root in (layout.RESULTS, layout.PRIVATE) for folder in root.glob("data/*.examples/*")]
    found = set()
    for folder, made in manifests_of([*folders, *layout.shared(layout.BACKUPS).glob("*.examples.*")]).items():
        origin = _Stored.model_validate(made.settings)
        same = origin.checksums == checksums if data.is_file else origin.data == data.data
        if same and (origin.as_before or _holds_transcripts(folder, made)):
            found.add(folder.resolve())
    return found


def _holds_transcripts(folder: Path, made: Manifest) -> bool:
    from tomflow_core.tables import read_records

    if made.facts_as(ExamplesFacts).conversations is not None:
        return False
    if not (note := layout.HASHES / f"transcripts.{made.content[:16]}").exists():
        try:
            read_intact(folder)
        except TomflowError:  # `tomflow verify` names it.
            return False
        examples = (each for path in folder.glob("*.parquet") for each in read_records(path, Example))
        write_atomically(note, "yes" if any(_TRANSCRIPT.search(each.prompt) for each in examples) else "no")
    return note.read_text() == "yes"
