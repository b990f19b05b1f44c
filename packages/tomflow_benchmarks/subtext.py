"""Vignettes in the style of ToMStories. They are model-written, and have not been validated on people."""

from pathlib import Path

from ruamel.yaml import YAML

from tomflow_benchmarks import vignette_items
from tomflow_core.vignettes import Vignette
from tomflow_data import sources
from tomflow_synth.briefs import VARIANTS, Brief

_WRITTEN = Path(__file__).with_name("written")
PHRASES = _WRITTEN / "subtext_phrases.yaml"


def reference_phrases() -> dict[tuple[str, str], list[str]]:
    """By type and state, the behaviours that the writer of these vignettes takes to signal it."""
    listed = YAML(typ="safe").load(PHRASES)
    return {(kind, state): phrases for kind, states in listed.items() for state, phrases in states.items()}


def _load(_: Path) -> tuple[list[Vignette], dict[str, int]]:
    rows, found = YAML(typ="safe").load(_WRITTEN / "subtext.yaml"), []
    for kind in dict.fromkeys(row["type"] for row in rows):
        for number, row in enumerate(row for row in rows if row["type"] == kind):
            named = {key: row[key] for key in ("state", "other", "distractors", "setting", "relationship", "name")}
            brief = Brief(f"{kind}{number + 1}", number, kind, **named)
            found += [brief.vignette(variant, row[variant]) for variant in VARIANTS]
    return found, {}


BENCHMARK = vignette_items.with_options(sources.SUBTEXT, _load)
OPEN = vignette_items.open_ended(sources.SUBTEXT, _load)
