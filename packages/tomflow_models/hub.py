"""Getting a model's files from the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)

from tomflow_core.errors import TomflowError
from tomflow_models.folders import PATTERNS, model_files


def download(source: str, revision: str) -> Path:
    """The model's folder in the Hub cache. Its name is the commit."""
    try:
        folder = Path(snapshot_download(source, revision=revision, allow_patterns=PATTERNS, ignore_patterns="*/*"))
    except (HfHubHTTPError, HFValidationError, LocalEntryNotFoundError) as error:
        raise TomflowError(_explain(source, revision, error)) from error
    model_files(folder, source)
    return folder


def locate(source: str, commit: str) -> Path:
    """As `download`, but without the network if the files are here, as they must be on a compute node."""
    try:
        folder = Path(
            snapshot_download(
                source, revision=commit, allow_patterns=PATTERNS, ignore_patterns="*/*", local_files_only=True
            )
        )
        model_files(folder, source)
    except (LocalEntryNotFoundError, TomflowError):
        return download(source, commit)
    return folder


def _explain(source: str, revision: str, error: BaseException) -> str:
    # The client reports some refusals as a failure to find the files in its cache.
    cause = error.__cause__ if isinstance(error, LocalEntryNotFoundError) and error.__cause__ else error
    access = f"Ask for access at https://huggingface.co/{source}, then run `hf auth login` or set HF_TOKEN."
    if isinstance(cause, GatedRepoError):
        return f"The model {source} is gated. {access}"
    if isinstance(cause, RevisionNotFoundError):
        return f"The model {source} has no revision {revision}. Correct `revision` in params.yaml."
    if isinstance(cause, RepositoryNotFoundError | HFValidationError):
        return (
            f"The Hub has no model {source} that you may read. Check the spelling; a folder's path must start "
            "with ./ or /; a private model needs `hf auth login` or HF_TOKEN."
        )
    if isinstance(cause, HfHubHTTPError) and cause.response.status_code in (401, 403):
        return f"The Hub refused the model {source} (HTTP {cause.response.status_code}); it may be gated. {access}"
    return (
        f"The model {source} at {revision} is not in the Hub cache, and could not be downloaded ({cause}). "
        "Run on a machine with internet access, without HF_HUB_OFFLINE."
    )
