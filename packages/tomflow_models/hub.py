"""Getting a model's files from the Hugging Face Hub."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, list_repo_files, snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import disable_progress_bars, httpx  # type: ignore[attr-defined]

from tomflow_core.errors import TomflowError
from tomflow_models.folders import ADAPTER, DESCRIPTION, INDEX, model_files, read_config, require_whole, weight_names

MIRRORED = "models"
"""The folder of a mirror that holds models, laid out as the Hub's cache."""
_IGNORED = "[!0-9]*/*"
"""Of the folders in a repository, only an embedder's numbered ones, such as 1_Pooling, are needed."""


@dataclass(frozen=True)
class Kind:
    """What a repository is to hold."""

    name: str
    key: str
    """The setting that gives its revision."""
    snapshot: Callable[..., Path]
    """Takes the source, the revision and the options of `snapshot_download`."""
    files: Callable[[Path, str], object]
    """Raises if the source's folder is not whole."""
    advise: Callable[[set[str], Path, str], None]
    """Raises with better advice, given the names of all the repository's files too."""


def _snapshot(source: str, revision: str, **options: Any) -> Path:
    """The index comes first, since it says which of a repository's copies of the weights is the one to fetch."""
    folder = Path(snapshot_download(source, revision=revision, **_patterns([]), **options))
    return Path(snapshot_download(source, revision=folder.name, **_patterns(_weights(folder)), **options))


def _advise(names: set[str], folder: Path, source: str) -> None:
    require_whole(names, weight_names(folder), source)


MODEL = Kind("model", "revision", _snapshot, model_files, _advise)


def download(source: str, revision: str, cache: Path | None = None, kind: Kind = MODEL) -> Path:
    """The repository's folder, whose name is its commit. `TOMFLOW_MIRROR` is searched before the Hub."""
    if not cache and (mirrored := _find(source, revision, mirror(), kind)):
        return mirrored
    with _explaining(source, revision, kind):
        folder = kind.snapshot(source, revision, cache_dir=cache)
    try:
        kind.files(folder, source)
    except TomflowError:
        # What the repository has instead was not fetched, and makes for better advice.
        with suppress(OfflineModeIsEnabled, httpx.HTTPError):
            kind.advise(set(list_repo_files(source, revision=folder.name)), folder, source)
        raise
    return folder


def locate(source: str, commit: str, kind: Kind = MODEL) -> Path:
    """As `download`, but without the network if the files are here, as they must be on a compute node."""
    return _at_hand(source, commit, kind) or download(source, commit, kind=kind)


def preview(source: str, revision: str) -> tuple[dict[str, Any], int]:
    """The model's configuration, and how many bytes are left to download. No weights are fetched."""
    if folder := _at_hand(source, revision):
        return read_config(folder, source), 0
    with _explaining(source, revision):
        folder = Path(os.devnull)  # It stays so only for a repository without a configuration, which is refused.
        with suppress(RemoteEntryNotFoundError):
            folder = Path(hf_hub_download(source, "config.json", revision=revision)).parent
        if INDEX in (names := set(list_repo_files(source, revision=revision))):
            folder = Path(hf_hub_download(source, INDEX, revision=revision)).parent
        require_whole(names, weight_names(folder), source)
        with disable_progress_bars():
            files = snapshot_download(source, revision=revision, dry_run=True, **_patterns(_weights(folder)))
    return read_config(folder, source), sum(file.file_size for file in files if file.will_download)


def described(source: str, commit: str) -> Path:
    """A folder with the model's configuration and tokenizer. No weights are fetched."""
    if folder := _at_hand(source, commit):
        return folder
    with _explaining(source, commit):
        return Path(snapshot_download(source, revision=commit, **_patterns([])))


def _weights(folder: Path) -> list[str]:
    return [*sorted(weight_names(folder)), ADAPTER, "[0-9]*/*.safetensors"]


def _patterns(weights: list[str]) -> dict[str, Any]:
    return {"allow_patterns": [*DESCRIPTION, *weights], "ignore_patterns": _IGNORED}


def _at_hand(source: str, revision: str, kind: Kind = MODEL) -> Path | None:
    return _find(source, revision, mirror(), kind) or _find(source, revision, Path(constants.HF_HUB_CACHE), kind)


def mirror() -> Path | None:
    root = os.environ.get("TOMFLOW_MIRROR")
    return Path(root).expanduser() / MIRRORED if root else None


def _find(source: str, revision: str, cache: Path | None, kind: Kind) -> Path | None:
    if cache and cache.is_dir():
        with suppress(LocalEntryNotFoundError, HFValidationError, TomflowError):
            folder = kind.snapshot(source, revision, cache_dir=cache, local_files_only=True)
            kind.files(folder, source)
            return folder
    return None


@contextmanager
def _explaining(source: str, revision: str, kind: Kind = MODEL) -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, HFValidationError, LocalEntryNotFoundError, OfflineModeIsEnabled) as error:
        raise TomflowError(_explain(source, revision, kind.name, kind.key, error)) from error


def _explain(source: str, revision: str, what: str, key: str, error: BaseException) -> str:
    # The client reports some refusals as a failure to find the files in its cache.
    cause = error.__cause__ if isinstance(error, LocalEntryNotFoundError) and error.__cause__ else error
    access = f"Ask for access at https://huggingface.co/{source}, then run `hf auth login` or set HF_TOKEN."
    if isinstance(cause, GatedRepoError):
        return f"The {what} {source} is gated. {access}"
    if isinstance(cause, RevisionNotFoundError):
        return f"The {what} {source} has no revision {revision}. Correct `{key}` in params.yaml."
    if isinstance(cause, RepositoryNotFoundError | HFValidationError):
        return (
            f"The Hub has no {what} {source} that you may read. Check the spelling; a folder's path must start "
            f"with ./ or /; a private {what} needs `hf auth login` or HF_TOKEN."
        )
    if isinstance(cause, HfHubHTTPError) and cause.response.status_code in (401, 403):
        return f"The Hub refused the {what} {source} (HTTP {cause.response.status_code}); it may be gated. {access}"
    return (
        f"The {what} {source} at {revision} is not in the Hub cache, and could not be downloaded ({cause}). "
        "Run on a machine with internet access, without HF_HUB_OFFLINE."
    )
