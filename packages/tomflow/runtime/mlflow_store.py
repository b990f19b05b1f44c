"""The study's own MLflow store. MLflow writes full paths into it, and has no way to change them, so this does.

It uses SQLite alone: every run looks at the store, and MLflow takes seconds to import.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tomflow.runtime import layout
from tomflow_core.files import write_atomically

_ARTIFACTS = "mlruns"
_PATHS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_BASE = "base_model_name_or_path"


def follow_the_folder() -> None:
    """If the study has been moved, renamed or copied, point its store into the folder where it is now."""
    here = Path.cwd()
    with _opened() as store:
        places = [Path(place) for (place,) in store.execute("SELECT artifact_location FROM experiments")]
        earlier = {each.parents[1] for each in places if each.is_absolute() and each.parent.name == _ARTIFACTS} - {here}
        for old in earlier:
            _move_bases(old, here)
            for before, after in ((f"{old}/", f"{here}/"), (f"{old.as_uri()}/", f"{here.as_uri()}/")):
                for table, column in _PATHS:
                    store.execute(
                        f"UPDATE {table} SET {column} = :after || substr({column}, length(:before) + 1) "
                        f"WHERE substr({column}, 1, length(:before)) = :before",
                        {"before": before, "after": after},
                    )


def repoint(name: str, version: str, source: str) -> None:
    """A registered model's version keeps its number and its aliases."""
    with _opened() as store:
        store.execute(
            "UPDATE model_versions SET source = :source, storage_location = :source "
            "WHERE name = :name AND version = :version",
            {"source": source, "name": name, "version": int(version)},
        )


def experiment_of(study: str | None) -> int | None:
    """The id of the study's experiment or, failing that, of the one with the latest run."""
    with _opened() as store:
        for (found,) in store.execute(
            "SELECT experiment_id FROM experiments JOIN runs USING (experiment_id) "
            "WHERE experiments.lifecycle_stage = 'active' ORDER BY experiments.name IS ? DESC, start_time DESC LIMIT 1",
            [study],
        ):
            return int(found)
    return None


def _move_bases(old: Path, here: Path) -> None:
    """peft finds a base model that is not on the Hub by its full path."""
    for path in layout.REGISTERED.glob("*/adapter_config.json"):
        config = json.loads(path.read_bytes())
        if (base := Path(config[_BASE])).is_relative_to(old) and not base.is_relative_to(here):
            write_atomically(path, json.dumps(config | {_BASE: str(here / base.relative_to(old))}, indent=2) + "\n")


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    """One transaction. A store that is missing, busy or damaged is left alone: the next sync says what is wrong."""
    place = layout.MLFLOW_STORE if layout.MLFLOW_STORE.is_file() else ":memory:"
    with suppress(sqlite3.Error, OSError), closing(sqlite3.connect(place)) as store, store:
        yield store
