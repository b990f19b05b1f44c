"""Reading which option a reply chooses. A reply that makes no clear choice gets none: nothing is guessed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tomflow_grade.text import HEDGE, NEARBY, before, declarations, plain
from tomflow_grade.yes_no import read_yes_no

_LETTER = re.compile(r"(?<![\w'-])(?<!\w\.)([A-Za-z])(?![\w'-]|\.\w\.)")
# After these words, "A" and "I" are labels. Before any other word they are English.
_AFTER_LABEL = re.compile(r" (?:is|was|seems|because|since|as|and|or|nor|but)\b")
_REJECTED_BEFORE = re.compile(
    r"(?:\bnot|n't|\bnever|\bneither|\bnor|\brather than|\binstead of|\bunlike)"
    r"""(?: (?:be|is|in|at|on|the|a|an|option|choose|pick|look|search))* ["'(\[]*$""",
    re.IGNORECASE,
)
_REJECTED_AFTER = re.compile(
    r"""["')\]]* (?:(?:is|are|was|seems|would be) (?:wrong|incorrect|tempting|not\b)|isn't|can't|cannot)""",
    re.IGNORECASE,
)
_LISTED = re.compile(
    r"""[\s"'()\[\].,/?]*(?:(?:or|and|nor)\b)?[\s"'(\[]*(?:(?:maybe|perhaps|option|in|the) )*""", re.IGNORECASE
)
_FILLER = re.compile(r"""[\s"'(\[]*(?:(?:option|choice|letter|in|at|on|the|a|an)\b[\s"'(\[]*)*""", re.IGNORECASE)
_LEADING_WORDS = re.compile(r"^(?:(?:in|at|on) )?the ", re.IGNORECASE)


@dataclass(frozen=True)
class _Mention:
    option: int
    start: int
    end: int
    by_letter: bool


def read_choice(reply: str, options: Sequence[str], *, lettered: bool, cut_off: bool = False) -> int | None:
    """The index of the chosen option. `lettered` says that the prompt showed the options under A, B, ..."""
    text = plain(reply)
    names = [plain(option).rstrip(".!").lower() for option in options]
    if (whole := text.rstrip(".!").lower()) in names and not (lettered and len(whole) == 1):
        return names.index(whole)
    for declared in declarations(text):
        mentions = _mentions(declared, names, lettered)
        if _opens(declared, mentions):
            return _opening_choice(declared, mentions)
    mentions = _mentions(text, names, lettered)
    if _opens(text, mentions) and mentions[0].by_letter:
        return _opening_choice(text, mentions)
    if sorted(names) == ["no", "yes"] and (said := read_yes_no(text)) is not None:
        return names.index("yes" if said else "no")
    if cut_off and not _opens(text, mentions):
        return None
    if sorted(names) == ["no", "yes"]:
        mentions = [mention for mention in mentions if mention.by_letter]
    named = {mention.option for mention in mentions}
    hedged = any(not _within(hedge.start(), mentions) for hedge in HEDGE.finditer(text))
    return named.pop() if len(named) == 1 and not hedged else None


def _opens(text: str, mentions: list[_Mention]) -> bool:
    return bool(mentions and _FILLER.fullmatch(text[: mentions[0].start]))


def _opening_choice(text: str, mentions: list[_Mention]) -> int | None:
    """The option that a text opens with, unless the next one is only listed after it or contradicts it."""
    last = mentions[0]
    for mention in mentions[1:]:
        if mention.option == last.option:
            last = mention
        else:
            return None if _LISTED.fullmatch(text[last.end : mention.start]) else last.option
    return last.option


def _mentions(text: str, names: list[str], lettered: bool) -> list[_Mention]:
    """Where the text names an option without rejecting it, in order."""
    found: list[_Mention] = []
    # The longest first, so that "red box" is not also a mention of "box".
    phrases = sorted(_phrases(names), key=lambda phrase: -len(phrase[1]))
    for option, phrase in phrases:
        for match in re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE):
            if not _within(match.start(), found) and (
                phrase != "no" or read_yes_no(text[match.start() :][: 4 * NEARBY]) is False
            ):
                found.append(_Mention(option, match.start(), match.end(), by_letter=False))
    if lettered:
        found += [mention for mention in _letters(text, names) if not _within(mention.start, found)]
    kept = [
        m
        for m in found
        if not _REJECTED_BEFORE.search(before(text, m.start)) and not _REJECTED_AFTER.match(text, m.end)
    ]
    return sorted(kept, key=lambda mention: mention.start)


def _phrases(names: list[str]) -> Iterator[tuple[int, str]]:
    """Each option's text. "In the box" is also named by "box", if that still tells the options apart."""
    cores = [_LEADING_WORDS.sub("", name) for name in names]
    for option, phrase in enumerate(cores if len(set(cores)) == len(set(names)) else names):
        if len(phrase) > 1 or phrase.isdigit():
            yield option, phrase


def _letters(text: str, names: list[str]) -> Iterator[_Mention]:
    for match in _LETTER.finditer(text):
        option, rest = ord(match[1].upper()) - ord("A"), text[match.end() :]
        if option >= len(names):
            continue
        before_word = re.match(r""" ["']?\w""", rest) and not _AFTER_LABEL.match(rest)
        labelled = before(text, match.start()).lower().endswith("option ") or rest[1:].lower().startswith(names[option])
        if labelled or not (before_word and (match[1].islower() or match[1] in "AI")):
            yield _Mention(option, match.start(), match.end(), by_letter=True)


def _within(position: int, mentions: list[_Mention]) -> bool:
    return any(mention.start <= position < mention.end for mention in mentions)
