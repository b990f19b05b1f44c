"""Trained checkpoints in MLflow's model registry."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

from tomflow_core.hashing import digest, file_digest
from tomflow_report.runs import Registered

Repoint = Callable[[str, str, str], None]
"""Gives a model's version another source, which only a study's own store can."""

_UPLOADED = "tomflow.uploaded"
_WEIGHTS = (".safetensors", ".bin")
_DESCRIPTIONS = {"adapter": "A LoRA adapter, in peft's format.", "model": "A fully fine-tuned transformers model."}


def register_in_place(client: Any, name: str, run: Any, model: Registered, base: str, repoint: Repoint | None) -> None:
    """A store on this machine points to the folder where it lies."""
    source, versions = model.folder.as_uri(), _versions(client, name, run)
    if any(version.source == source for version in versions):
        return
    if versions and repoint:
        repoint(name, versions[0].version, source)
    else:
        _create(client, name, run, model, source, {"base_model": base})


def register_a_copy(client: Any, name: str, run: Any, model: Registered, base: str) -> None:
    """A server takes no path on its client. The weights are sent once, and the rest again when it has changed."""
    small = sorted(path for path in model.folder.iterdir() if path.is_file() and path.suffix not in _WEIGHTS)
    state = _state(small)
    if not (versions := _versions(client, name, run)):
        client.log_artifacts(run.info.run_id, str(model.folder), model.kind)
        source = f"{run.info.artifact_uri}/{model.kind}"
        _create(client, name, run, model, source, {"base_model": base, _UPLOADED: state})
    elif versions[0].tags.get(_UPLOADED) != state:
        for path in small:
            client.log_artifact(run.info.run_id, str(path), model.kind)
        client.set_model_version_tag(name, versions[0].version, _UPLOADED, state)


def _state(files: list[Path]) -> str:
    return digest({path.name: file_digest(path) for path in files})[:16]


def _versions(client: Any, name: str, run: Any) -> list[Any]:
    """A user may have registered the run under a name of their own too."""
    return [each for each in client.search_model_versions(f"run_id = '{run.info.run_id}'") if each.name == name]


def _create(client: Any, name: str, run: Any, model: Registered, source: str, tags: dict[str, str]) -> None:
    try:
        client.create_registered_model(name, description=_DESCRIPTIONS[model.kind])
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
        client.update_registered_model(name, _DESCRIPTIONS[model.kind])
    client.create_model_version(name, source, run_id=run.info.run_id, tags=tags)
