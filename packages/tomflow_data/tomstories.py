"""The published files of ToMStories: its vignettes and its indicator phrases."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tomflow_core.errors import TomflowError
from tomflow_core.vignettes import Variant, Vignette
from tomflow_data.decoding import read_text
from tomflow_data.tabular import cell_text

_VARIANTS: tuple[Variant, ...] = ("implicit", "explicit", "conflicted")
_PHRASES = "interpretability/indicator_analysis/indicators.json"
_GENERATOR = "claude-sonnet-4.6"
# A single star is emphasis, and may close at the end of a text.
_EDGE = re.compile(r"(?:\s|\*{2,}|-{3,}|#+)*")


def read_vignettes(folder: Path) -> tuple[list[Vignette], dict[str, int]]:
    """From those of the three files that are there, with a count of what is left out, by reason."""
    paths = {variant: folder / "tomstories_vignettes" / f"{variant}_vignettes.json" for variant in _VARIANTS}
    vignettes, dropped = [], Counter[str]()
    for variant, path in [(variant, path) for variant, path in paths.items() if path.exists()] or paths.items():
        for name, row in _read_object(path).items():
            try:
                vignette = _vignette(name, variant, row)
            except (KeyError, TypeError, ValidationError) as error:
                fault = f"lacks {error}" if isinstance(error, KeyError) else "is not laid out as ToMStories is"
                raise TomflowError(f"{path.name}: the entry {name} {fault}.") from None
            if reason := _fault(vignette):
                dropped[reason] += 1
            else:
                vignettes.append(vignette)
    return vignettes, dict(dropped)


def generator_phrases(folder: Path) -> dict[tuple[str, str], list[str]]:
    """By type and state, each entry as the writer of the vignettes gave it."""
    try:
        listed = TypeAdapter(dict[str, dict[str, dict[str, list[Any]]]]).validate_python(
            _read_object(folder / _PHRASES)
        )
    except ValidationError:
        raise TomflowError(f"{folder / _PHRASES} must list phrases by type, then by state, then by model.") from None
    found = {
        (kinds.removesuffix("s"), state): list(map(cell_text, models[_GENERATOR]))
        for kinds, states in listed.items()
        for state, models in states.items()
        if _GENERATOR in models
    }
    if not found:
        raise TomflowError(f"{folder / _PHRASES} has no phrases by {_GENERATOR}.")
    return found


def _read_object(path: Path) -> dict[str, Any]:
    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
            raise TomflowError(f'{path.name} has the key "{twice[0]}" twice.')
        return dict(pairs)

    try:
        read = json.loads(read_text(path), object_pairs_hook=distinct)
    except (ValueError, RecursionError) as error:
        raise TomflowError(f"{path.name} is not valid JSON ({error}).") from None
    if not isinstance(read, dict):
        raise TomflowError(f"{path.name} must hold one object, as the published file does.")
    return read


def _vignette(name: str, variant: Variant, row: dict[str, Any]) -> Vignette:
    conflicted = variant == "conflicted"
    if not isinstance(row["answer_options"], list):
        raise TypeError
    return Vignette(
        # The conflicted file numbers its own scenes.
        story=f"c{name}" if conflicted else name,
        variant=variant,
        kind=cell_text(row["type"]),
        text=_trimmed(row["scenario"]),
        question=_trimmed(row["question"]),
        options=list(map(_trimmed, row["answer_options"])),
        state=_trimmed(row["description_answer" if conflicted else "answer"]),
        spoken=_trimmed(row["dialogue_answer"]) if conflicted else None,
        **{key: cell_text(row[key]) for key in ("setting", "relationship", "split")},
    )


def _trimmed(value: object) -> str:
    text = cell_text(value)
    for _ in range(2):  # Each end in turn. A pattern anchored at the end would take quadratic time.
        text = _EDGE.sub("", text, count=1)[::-1]
    return text


def _fault(vignette: Vignette) -> str | None:
    answers = [vignette.state, *([] if vignette.spoken is None else [vignette.spoken])]
    if not (vignette.text and vignette.question):
        return "the story or the question is empty"
    if len(vignette.options) != 4 or len(set(vignette.options) - {""}) != 4:
        return "there are not four different options"
    if not set(answers) <= set(vignette.options):
        return "the answer is none of the options"
    return "dialogue and description have the same answer" if len(set(answers)) < len(answers) else None
