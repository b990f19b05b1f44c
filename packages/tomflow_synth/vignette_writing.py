"""Having a model write vignettes. The checks are of form: none can tell whether a text conveys its state."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

from pydantic import Field

from tomflow_core.protocols import Engine
from tomflow_core.vignettes import Variant, Vignette, naming
from tomflow_synth.briefs import VARIANTS, Brief, draw_briefs
from tomflow_synth.drafting import Commission, DraftingSettings, MaxTokens, Temperature, rounds_of_drafts

_WORDS = range(25, 251)
_SCENE = (
    "Write a scene of about 70 words, with some dialogue, about {name} and one other person.\n"
    "Place: {setting}\nThe two are: {relationship}\n"
)
_TASKS = {
    "implicit": "{name}'s {kind}: {state}\nShow this only through what {name} does and says. Never name it.",
    "explicit": '{name}\'s {kind}: {state}\nState this outright, with the words "{state}".',
    "conflicted": "What {name} does must suggest this {kind}: {state}\n"
    "What {name} says aloud, in quotation marks, must suggest another: {other}\nName neither.",
}
_PREAMBLE = re.compile(
    r"\A(?:(?:[#*]+[^\n]{0,80}|(?:here is|here's|sure\b|scene\b)[^\n]{0,120}:)\s*\n)+", re.IGNORECASE
)
_ECHO = re.compile(r"write a scene|\d+ words|the two are:|name neither|never name it|as an ai\b", re.IGNORECASE)


class WritingSettings(DraftingSettings):
    triples: int = Field(32, ge=1, le=100_000)
    """Scenes to ask for, each in three variants."""
    temperature: Temperature = 0.8
    max_tokens: MaxTokens = 256


@dataclass(frozen=True)
class Written:
    vignettes: list[Vignette] = field(default_factory=list)
    rejected: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Drafts, by variant and reason."""


def write_vignettes(engine: Engine, settings: WritingSettings, *, plain: bool) -> Written:
    """`plain` says that the model has no chat format, and so will not end its reply by itself."""
    briefs = draw_briefs(settings.triples, settings.seed)
    wanted = {f"{brief.story}/{variant}": (brief, variant) for brief in briefs for variant in VARIANTS}
    commissions = {name: Commission(f"{name}#", prompt_for(*task), "Scene:") for name, task in wanted.items()}
    kept, texts, rejected = dict[str, Vignette](), set[str](), Counter[tuple[str, str]]()
    for drafts in rounds_of_drafts(engine, commissions, kept, settings, plain=plain):
        for name, draft in drafts.items():
            (brief, variant), text = wanted[name], _PREAMBLE.sub("", draft.text).strip()
            if reason := draft.unfinished or fault_of(brief, variant, text, texts):
                rejected[variant, reason] += 1
            else:
                kept[name] = brief.vignette(variant, text)
                texts.add(text)
    return Written([kept[name] for name in wanted if name in kept], rejected)


def prompt_for(brief: Brief, variant: Variant) -> str:
    return (_SCENE + _TASKS[variant]).format(**vars(brief)) + " Write only the scene."


def fault_of(brief: Brief, variant: Variant, text: str, earlier: Container[str] = ()) -> str | None:
    """The first check that a text fails."""
    words = re.findall(r"[\w']+", text.lower())
    runs = list(zip(words, words[1:], words[2:], strict=False))
    own, *wrong = (bool(naming(brief.stems(s)).search(text)) for s in (brief.state, brief.other, *brief.distractors))
    checks = {
        "too short": len(words) < _WORDS.start,
        "too long": len(words) >= _WORDS.stop,
        "repeats itself": len(set(runs)) < 0.8 * len(runs),
        "repeats the instruction": _ECHO.search(text),
        "lacks the character": not re.search(rf"\b{re.escape(brief.name)}\b", text),
        "names its state": own and variant != "explicit",
        "does not name its state": not own and variant == "explicit",
        "names another option": any(wrong),
        "has no dialogue": variant == "conflicted"
        and not re.search(r'["\u201c\u2018][^"\u201d]{3,}["\u201d\u2019]', text),
        "repeats another vignette": text in earlier,
    }
    return next((reason for reason, failed in checks.items() if failed), None)
