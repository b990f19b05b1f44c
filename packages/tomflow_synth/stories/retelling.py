"""Having a model retell stories as prose. The checks cannot tell a reader's lucky guess from a faithful text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tomflow_core.protocols import Engine
from tomflow_core.records import Item
from tomflow_synth.drafting import Commission, DraftingSettings, MaxTokens, Temperature, rounds_of_drafts
from tomflow_synth.splits import NAMES
from tomflow_synth.stories.narration import LEXICONS
from tomflow_synth.stories.questions import with_context

_TASK = (
    "Retell this story in your own words, as one paragraph of natural prose. Keep its rules, and every event in its "
    "order, with who sees, hears or misses it. Keep the words for all people, objects, rooms, containers and states, "
    "and add none. Do not say what anyone believes. Write only the retelling.\n\nStory: {story}"
)
UNTOLD = "template_accuracy"
"""What the stories count towards of which no draft was kept."""
_PREAMBLE = re.compile(r"\A(?:here is|here's|sure\b|retelling\b)[^\n.]{0,120}:\s*", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_RUN = 5
_COPIED_SHARE = 0.8
_NAMES = frozenset(name for names in NAMES.values() for name in names)


class RetellingSettings(DraftingSettings):
    temperature: Temperature = 0.7
    max_tokens: MaxTokens = 400


@dataclass(frozen=True)
class Retold:
    items: list[Item]
    kept: int
    """The stories that are now prose."""
    rejected: Counter[str]
    """Drafts, by reason."""


def retell(
    engine: Engine,
    items: Sequence[Item],
    settings: RetellingSettings,
    *,
    plain: bool,
    read: Callable[[Sequence[Item]], list[bool]],
) -> Retold:
    """`read` says of each item whether the checking model gave its answer. `plain` is a model without a chat format."""
    # By text, since a cluster of the search holds three stories.
    stories = defaultdict[str, list[Item]](list)
    for item in items:
        stories[item.context].append(item)
    wanted = {
        story: Commission(f"{questions[0].item_id}#retelling", _TASK.format(story=story), "Retelling:")
        for story, questions in stories.items()
    }
    prose, rejected = dict[str, str](), Counter[str]()
    for drafts in rounds_of_drafts(engine, wanted, prose, settings, plain=plain):
        texts = {}
        for story, draft in drafts.items():
            text = _PREAMBLE.sub("", draft.text)
            if reason := draft.unfinished or _fault_of(story, text):
                rejected[reason] += 1
            else:
                texts[story] = text
        asked = [(story, with_context(item, text)) for story, text in texts.items() for item in stories[story]]
        verdicts = read([item for _, item in asked]) if asked else []
        misread = {story for (story, _), right in zip(asked, verdicts, strict=True) if not right}
        rejected.update(["read wrongly"] * len(misread))
        prose.update({story: text for story, text in texts.items() if story not in misread})
    return Retold([_marked(item, prose.get(item.context)) for item in items], len(prose), rejected)


def _marked(item: Item, prose: str | None) -> Item:
    if prose is None:
        return item.model_copy(update={"tags": item.tags | {"retold": "no"}, "metric": UNTOLD})
    return with_context(item, prose).model_copy(update={"tags": item.tags | {"retold": "yes"}})


def _fault_of(story: str, text: str) -> str | None:
    """The first check that a draft fails."""
    told, retold = _WORD.findall(story), _WORD.findall(text)
    # Only its own split's: to a story of the other, "watch", "safe" and "six" are ordinary words.
    nouns = max((set(words.nouns) for words in LEXICONS.values()), key=lambda nouns: len(nouns.intersection(told)))
    wanted, found = (
        {*_NAMES.intersection(words), *nouns.intersection(map(str.lower, words))} for words in (told, retold)
    )
    runs = _runs(told)
    checks = {
        "a copy": len(runs & _runs(retold)) > _COPIED_SHARE * min(len(runs), len(_runs(retold))),
        "lacks a name, object or place": wanted - found,
        "adds a name, object or place": found - wanted,
    }
    return next((reason for reason, failed in checks.items() if failed), None)


def _runs(words: Sequence[str]) -> set[tuple[str, ...]]:
    folded = [word.lower() for word in words]
    return set(zip(*(folded[start:] for start in range(_RUN)), strict=False))
