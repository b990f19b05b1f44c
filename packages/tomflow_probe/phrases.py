"""Indicator phrases: asking a model for them, and cleaning its list."""

import re
from collections.abc import Iterable
from itertools import takewhile

from tomflow_core.records import Reply, Request
from tomflow_core.vignettes import naming, stems_of

_PROMPT = (
    "A character in a story has this {kind}: {state}\n"
    "List {count} things that the character might be seen to do, which would show it without naming it. "
    "Write a numbered list, with a few words on each line."
)
_MARK = re.compile(r"\s*(?:\d{1,3}[.)]|[-\u2022]|\*(?!\*))\s+")
_EXPLANATION = re.compile(r":|\s[-\u2013]\s|\u2014|\s\(")
_MOST_WORDS = 20
_LONGEST_PREAMBLE = 60
_LONGEST_LABEL = 2


def phrase_request(kind: str, state: str, count: int, max_tokens: int, *, plain: bool) -> Request:
    """A model without a chat format is given the list's first number."""
    prompt = _PROMPT.format(kind=kind, state=state, count=count) + "\n\n1." * plain
    stop = [f"\n{count + 1}."]
    return Request(request_id=f"{kind}/{state}", mode="generate", prompt=prompt, max_tokens=max_tokens, stop=stop)


def listed(reply: Reply, *, plain: bool) -> list[str]:
    """The entries of a reply's list. The last line of one that was cut off is no whole entry."""
    text = reply.text.rpartition("</think>")[2]
    if reply.refused or "<think>" in text:
        return []
    lines = ("1. " * plain + text).splitlines()[: -1 if reply.cut_off else None]
    marked = [line for line in lines if _MARK.match(line)]
    preamble = " ".join(takewhile(lambda line: not _MARK.match(line), lines))
    if reply.cut_off and len(preamble.split()) > _LONGEST_PREAMBLE:  # Some templates open the thinking tag themselves.
        return []
    numbered = [line for line in marked if line.strip()[0].isdigit()]  # Bullets under a number explain it.
    # One line of prose is a remark or a refusal.
    return numbered or marked or (lines if len(lines) > 2 and not reply.cut_off else [])


def cleaned(entries: Iterable[str], state: str) -> list[str]:
    """The distinct heads of the entries, without markup and in lower case. One that only says the state is dropped."""
    phrases, own = [], naming(stems_of(state))
    for entry in entries:
        bare = entry[mark.end() :] if (mark := _MARK.match(entry)) else entry
        bare = re.sub(r"[*_`#\"\u201c\u201d]", "", bare)
        label, _, rest = bare.partition(":")
        if rest.strip() and len(label.split()) <= _LONGEST_LABEL:  # "Body language: ..." says nothing by its head.
            bare = " ".join(f"{label} {rest}".split()[:_MOST_WORDS])
        head, *explained = _EXPLANATION.split(bare, maxsplit=1)
        phrase = " ".join(head.replace("\u2019", "'").lower().split()).strip(" .,;!'")
        heading = explained == [""] and not mark
        if not heading and len(phrase.split()) <= _MOST_WORDS and re.search(r"[^\W\d]{3}", own.sub("", phrase)):
            phrases.append(phrase)
    return [phrase for phrase in dict.fromkeys(phrases) if phrase != state.lower()]
