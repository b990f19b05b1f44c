"""Where a reply declares its answer: in a tag, a JSON field or a box, or after words such as "the answer is"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tomflow_grade.text import NOT_IN_A_WORD, before

_TAG = re.compile(r"(<answer>|\[\[)|</answer>|\]\]", re.IGNORECASE)
_FIELD = re.compile(
    r"""[{,]\s{0,9}["'](?:(?:final|correct|best|selected|chosen) ?)?(?:answer|choice|option|risposta|答案)"""
    r"""(?: ?letter)?["'] ?:\s{0,9}(?:"([^"]{0,300})|'([^']{0,300})|(\[[^\]]{0,300}|[^,{}\n]{1,300}))""",
    re.IGNORECASE,
)
_CUE = re.compile(
    rf"{NOT_IN_A_WORD}(?:"
    r"\\boxed\{(?P<boxed>(?:[^{}]|\{[^{}]{0,40}\}){0,200})\}"
    r"|\b(?:answer|(?:correct|best|right|final|my) (?:option|choice))(?: (?:option|choice))?(?: letter| here)?"
    r"(?: \([^()]{1,30}\))?(?:(?: to (?:the|this|your) question)? (?:is|would be|must be|should be)\b:?|:)\s*"
    r"|\bI(?:'d| would| will|'ll)? (?:choose|pick|select|go with)\s+"
    r"|\brisposta(?: (?:corretta|giusta|esatta|finale))?(?: è\b:?|:)\s*"
    r"|(?:答案|选项)(?:应该?)?[是为选:][\s:]*|(?:[,故应该我]|所以|因此)选(?!项)择?[\s:]*)",
    re.IGNORECASE,
)
_NOT_ITS_OWN = re.compile(
    r"\b(?:wrong|incorrect|tempting|obvious|naive|(?:whether|if|(?:might|may|people) (?:think|say)(?: that)?) the) $",
    re.IGNORECASE,
)


class Declaration(NamedTuple):
    start: int
    end: int
    form: Literal["tag", "box", "heading", "phrase"]
    """A JSON field counts as a tag. A heading, such as "Answer:", ends in a colon."""


def declarations(text: str) -> list[Declaration]:
    """Those of a plain text, with the weightiest first: tags before the rest, and then the last before the first."""
    fields = [Declaration(*field.span(field.lastindex or 0), "tag") for field in _FIELD.finditer(text)]
    said, end = [], len(text)
    for cue in reversed(list(_CUE.finditer(text))):
        if cue["boxed"] is not None:
            said.append(Declaration(*cue.span("boxed"), "box"))
        elif not _NOT_ITS_OWN.search(before(text, cue.start())):
            said.append(Declaration(cue.end(), end, "heading" if ":" in cue[0] else "phrase"))
            end = cue.start()
    return sorted([*_tagged(text), *fields], reverse=True) + said


def _tagged(text: str) -> Iterator[Declaration]:
    start = None
    for tag in _TAG.finditer(text):
        if start is not None and not tag[1]:
            yield Declaration(start, tag.start(), "tag" if tag[0] != "]]" else "box")
        start = tag.end() if tag[1] else None
