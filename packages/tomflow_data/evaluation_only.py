"""Telling the stories of an evaluation-only set in other data, without downloading that set."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from tomflow_data.overlap import signature

SIGNATURES = Path(__file__).with_suffix(".json")
"""By source, those of its stories in one text. tests/steps/overlap/test_gate.py says how to write it anew."""


def source_among(texts: Iterable[str]) -> str | None:
    """The source of the first of these texts, or of their lines, that is one of its stories."""
    parts = (part for text in texts for part in dict.fromkeys([text, *text.splitlines()]))
    return next(filter(None, (_sources().get(signature(part) or "") for part in parts)), None)


@cache
def _sources() -> dict[str, str]:
    return {each: source for source, listed in json.loads(SIGNATURES.read_bytes()).items() for each in listed.split()}
