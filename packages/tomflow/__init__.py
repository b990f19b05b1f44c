"""Train, test and probe language models for Theory of Mind. This is the only package to import."""

from tomflow.bundle import snakefile
from tomflow.results import Results, load_results
from tomflow_core.errors import TomflowError

__all__ = ["Results", "TomflowError", "load_results", "snakefile"]
