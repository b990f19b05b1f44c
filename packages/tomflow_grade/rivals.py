"""What else a free answer names that could be an answer, where there are no options to say so."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tomflow_grade.mentions import OTHER, Mention, readable
from tomflow_grade.text import before

_WORD = re.compile(r"[^\W\d或和]+")
_NO_ANSWERS = frozenset(
    """a an the this that these those his her its their my your our i you he she it we they him them there here
    is are was were be been has have had do does did will would can could may might must should s t ll d not no yes
    in on at to of for from with by into inside under over and or nor but so because since as if then than though
    although when where which who what while after before until instead rather either neither both also too still just
    only again first now well sure ok okay hmm right correct maybe perhaps however therefore thus hence indeed course
    according answer question story text context passage scenario information fact reason reasoning explanation step
    nothing else end beginning start time moment move same last original final place hiding spot location one""".split()
)
_FRAME = re.compile(
    r"(?:\b(?:(?P<definite>the|his|her|their|\w{1,20}'s)|(?P<indefinite>an?|some))(?: (?:same|last|original|first))?"
    r"|\b(?P<predicate>is|are|was|were|be|feels?|felt)) $",
    re.IGNORECASE,
)
_THING = re.compile(r"\b(?:the|an?) (?=(\w{1,30})(?: (\w{1,30}))?)")
_ENTRY_START = re.compile(r"""(?:^|[\n,;/&:或和、]|\b(?:and|or))[-\u2022"'\[ ]{0,3}(?:[0-9][.)] )?$""", re.IGNORECASE)
_ENTRY_END = re.compile(r"""["'\] ]{0,2}(?:$|[\n,;/&.?。和、]|(?:and|or)\b)""", re.IGNORECASE)
_OR = re.compile(r" ?(?:[/或]|or\b)", re.IGNORECASE)


def with_rivals(text: str, golds: Sequence[Mention], question: str, context: str) -> list[Mention]:
    """The mentions of the gold and, as OTHER, of each rival to it, in order.

    A rival is an entry of a list, a thing from the story, or a phrase that is set like the gold: after "the", after
    "a", after "is" or, if the question asks who, with a capital. What the question itself names is no rival.
    """
    taken = {at for gold in golds for at in range(gold.start, gold.end)}
    frames = {_frame(text, gold.start) for gold in golds} - {None} or {"definite", "indefinite"}
    asked, things = _given(question), _things(context)
    wants_name = question.lower().startswith("who")
    found = [gold._replace(option=OTHER) if _is_another(text, gold, things) else gold for gold in golds]
    for start, end in _phrases(text, taken):
        first = text[start:end].partition(" ")[0]
        if first.lower() in asked or (end + 1 in taken and first.lower() not in things):  # "The wooden box"
            continue
        entry = _OR.match(text, end) or (_ENTRY_START.search(before(text, start)) and _ENTRY_END.match(text, end))
        thing = _frame(text, start) in frames or first.lower() in things
        if entry or thing:
            found.append(Mention(start, end, OTHER))
        elif wants_name and first[0].isupper():
            found.append(Mention(start, start + len(first), OTHER))
    return sorted(found)


def _frame(text: str, start: int) -> str | None:
    return frame.lastgroup if (frame := _FRAME.search(before(text, start))) else None


@lru_cache(maxsize=1024)
def _given(question: str) -> frozenset[str]:
    """The question's words, but for those that it offers as answers: "Is the key in the box or the bag?"."""
    lead, offers, _ = question.lower().partition(" or ")
    return frozenset(_WORD.findall(lead)[: -1 if offers else None])


@lru_cache(maxsize=1024)
def _things(context: str) -> frozenset[str]:
    """The word, and the two words, after each article of the story. "Red" is no thing if it only precedes one."""
    found = _THING.findall(readable(context).lower())
    return frozenset(first if second in _NO_ANSWERS or not second else f"{first} {second}" for first, second in found)


def _is_another(text: str, gold: Mention, things: frozenset[str]) -> bool:
    """Whether it is "the red box" of a story that also has "the box"."""
    name, lead = text[gold.start : gold.end].lower(), before(text, gold.start).lower().split()[-1:]
    return name in things and " ".join([*lead, name]) in things and bool(lead)


def _phrases(text: str, taken: set[int]) -> Iterator[tuple[int, int]]:
    """Runs of words that carry meaning. What may be a verb begins a new one."""
    start = end = 0
    for word in _WORD.finditer(text):
        if word.start() in taken or word[0].lower() in _NO_ANSWERS or word[0].endswith("ly"):
            continue
        if end and word.start() == end + 1 and text[end] == " " and not word[0].endswith(("ed", "s")):
            end = word.end()
            continue
        if end:
            yield start, end
        start, end = word.span()
    if end:
        yield start, end
