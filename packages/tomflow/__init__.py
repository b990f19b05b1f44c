"""Train, test and probe language models for Theory of Mind. This is the only package to import."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from tomflow.runtime.bundle import snakefile
from tomflow_core.errors import TomflowError

if TYPE_CHECKING:
    from tomflow.results import Results, load_results
    from tomflow_core.records import Item

__all__ = ["Item", "Results", "TomflowError", "load_results", "snakefile"]


def __getattr__(name: str) -> object:
    """These are imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'tomflow' has no attribute '{name}'")
    return resolve_name(f"{'tomflow_core.records' if name == 'Item' else 'tomflow.results'}:{name}")
