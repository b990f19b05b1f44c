"""Having a model retell stories as prose. The checks cannot tell a reader's lucky guess from a faithful text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import Field

from tomflow_core.protocols import Engine
from tomflow_core.records import Item, Reply, Request
from tomflow_core.settings import Settings
from tomflow_synth.splits import NAMES
from tomflow_synth.stories.questions import with_context
from tomflow_synth.stories.wording import LEXICONS

_TASK = (
    "Retell this story in your own words, as one paragraph of natural prose. Keep its rules, and every event in its "
    "order, with who sees, hears or misses it. Keep the words for all people, objects, rooms, containers and states, "
    "and add none. Do not say what anyone believes. Write only the retelling.\n\nStory: {story}"
)
_PREAMBLE = re.compile(r"\A(?:here is|here's|sure\b|retelling\b)[^\n.]{0,120}:\s*", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_RUN = 5
_COPIED_SHARE = 0.8
_NAMES = frozenset(name for names in NAMES.values() for name in names)


class RetellingSettings(Settings):
    attempts: int = Field(3, ge=1, le=100)
    """The most drafts of each story."""
    temperature: float = Field(0.7, gt=0, le=2)
    max_tokens: int = Field(400, ge=1)
    seed: int = Field(0, ge=0)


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
    prose, rejected = dict[str, str](), Counter[str]()
    for attempt in range(1, settings.attempts + 1):
        requests = {
            story: Request(
                request_id=f"{questions[0].item_id}#retelling{attempt}",
                mode="generate",
                prompt=_TASK.format(story=story) + "\n\nRetelling:" * plain,
                max_tokens=settings.max_tokens,
                stop=["\n\n"] * plain,
                temperature=settings.temperature,
                sample=settings.seed * 1000 + attempt,
            )
            for story, questions in stories.items()
            if story not in prose
        }
        if not requests:
            break
        replies = {reply.request_id: reply for reply in engine.answer(list(requests.values()))}
        drafts = {}
        for story, request in requests.items():
            reply = replies[request.request_id]
            text = _PREAMBLE.sub("", reply.text.rpartition("</think>")[2].strip())
            if reason := _fault_of(story, text, reply):
                rejected[reason] += 1
            else:
                drafts[story] = text
        asked = [(story, with_context(item, text)) for story, text in drafts.items() for item in stories[story]]
        verdicts = read([item for _, item in asked]) if asked else []
        misread = {story for (story, _), right in zip(asked, verdicts, strict=True) if not right}
        rejected.update(["read wrongly"] * len(misread))
        prose |= {story: text for story, text in drafts.items() if story not in misread}
    return Retold([_marked(item, prose.get(item.context)) for item in items], len(prose), rejected)


def _marked(item: Item, prose: str | None) -> Item:
    if prose is None:
        return item.model_copy(update={"tags": item.tags | {"retold": "no"}, "metric": "template_accuracy"})
    return with_context(item, prose).model_copy(update={"tags": item.tags | {"retold": "yes"}})


def _fault_of(story: str, text: str, reply: Reply) -> str | None:
    """The first check that a draft fails."""
    told, retold = _WORD.findall(story), _WORD.findall(text)
    # Only its own split's: to a story of the other, "watch", "safe" and "six" are ordinary words.
    nouns = max((set(words.nouns) for words in LEXICONS.values()), key=lambda nouns: len(nouns.intersection(told)))
    wanted, found = (
        {*_NAMES.intersection(words), *nouns.intersection(map(str.lower, words))} for words in (told, retold)
    )
    runs = _runs(told)
    checks = {
        "refused": reply.refused,
        "cut off": reply.cut_off,
        "a copy": len(runs & _runs(retold)) > _COPIED_SHARE * min(len(runs), len(_runs(retold))),
        "lacks a name, object or place": wanted - found,
        "adds a name, object or place": found - wanted,
    }
    return next((reason for reason, failed in checks.items() if failed), None)


def _runs(words: Sequence[str]) -> set[tuple[str, ...]]:
    folded = [word.lower() for word in words]
    return set(zip(*(folded[start:] for start in range(_RUN)), strict=False))
