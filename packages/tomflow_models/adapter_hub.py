"""Which of an adapter's files are fetched from the Hugging Face Hub."""

from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from tomflow_models import hub
from tomflow_models.adapter_folders import CONFIG, EXPORTED, WEIGHTS, WORDING, adapter_files, require_adapter


def _snapshot(source: str, revision: str, **options: Any) -> Path:
    """The weights in the older format are fetched only if there are no others."""
    for weights in WEIGHTS:
        patterns = [CONFIG, EXPORTED, weights, *WORDING]
        folder = Path(snapshot_download(source, revision=revision, allow_patterns=patterns, **options))
        if (folder / weights).exists():
            break
        revision = folder.name
    return folder


ADAPTER = hub.Kind(
    "adapter", "adapter_revision", _snapshot, adapter_files, lambda names, _, source: require_adapter(names, source)
)
