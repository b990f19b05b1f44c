"""`TOMFLOW_STORAGE`: the one setting that moves all that is large out of a small home folder."""

import os
import shutil
from pathlib import Path

from tomflow.runtime import layout
from tomflow_core.hashing import digest

# Not HF_HOME or XDG_CACHE_HOME, under which the Hub's client would no longer find the user's token.
_CACHES = {
    "HF_HUB_CACHE": "models",
    "HF_XET_CACHE": "caches/xet",
    "HF_DATASETS_CACHE": "caches/datasets",
    "VLLM_CACHE_ROOT": "caches/vllm",
    "FLASHINFER_WORKSPACE_BASE": "caches/flashinfer",
    "TRITON_CACHE_DIR": "caches/triton",
    "TORCHINDUCTOR_CACHE_DIR": "caches/inductor",
    "CUDA_CACHE_PATH": "caches/cuda",
    "PIP_CACHE_DIR": "caches/pip",
    "CONDA_PKGS_DIRS": "caches/conda",
}
_MOVED = {layout.RESULTS: "results", Path(".dvc/cache"): "dvc", layout.WORK: "work"}


def storage() -> Path | None:
    value = os.environ.get("TOMFLOW_STORAGE")
    return Path(value).expanduser().resolve() if value else None


def move_caches() -> None:
    """Libraries read these variables when they are imported. One that the user has set stays."""
    if root := storage():
        os.environ["TOMFLOW_STORAGE"] = str(root)
        for name, folder in _CACHES.items():
            os.environ.setdefault(name, str(root / folder))


def move_study() -> None:
    """Replace the large folders of the study here by links into the storage."""
    _move()
    for path in _MOVED:
        if path.is_symlink():  # Clusters purge their scratch space.
            path.resolve().mkdir(parents=True, exist_ok=True)
    # DVC refuses an output unless the .gitignore beside it really lies in the repository.
    beside, own = layout.RESULTS / ".gitignore", Path(".gitignore").resolve()
    if layout.RESULTS.is_symlink() and beside.resolve() != own:
        beside.unlink(missing_ok=True)
        beside.symlink_to(own)


def _move() -> None:
    root, here = storage(), Path.cwd().resolve()
    waiting = [path for path in _MOVED if not path.is_symlink() and path.parent.is_dir()]
    is_temporary = layout.shared(Path()).resolve() != here
    if not root or not waiting or here.is_relative_to(root) or is_temporary:
        return
    from tomflow.runtime import locks  # `tomflow --help` imports this module, and must stay quick.

    with locks.only_run():
        for path in waiting:
            target = root / "studies" / f"{here.name}-{digest(str(here))[:8]}" / _MOVED[path]
            target.mkdir(parents=True, exist_ok=True)
            if path.exists():
                shutil.copytree(path, target, symlinks=True, dirs_exist_ok=True)
                shutil.rmtree(path)
            path.symlink_to(target)
