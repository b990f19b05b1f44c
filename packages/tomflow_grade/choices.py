"""Reading which option a reply chooses. A reply that makes no clear choice gets none: nothing is guessed."""

import re
from collections.abc import Sequence

from tomflow_grade.mentions import OTHER, bare, mentions, options_of, readable
from tomflow_grade.rules import decide
from tomflow_grade.statements import passage

_LABEL = re.compile(r"[(\[]?([a-z])(?:[)\]?]?$|[.)\]:] (?s:(.+)))")


def read_choice(
    reply: str, options: Sequence[str], *, lettered: bool, cut_off: bool = False, question: str = ""
) -> int | None:
    """The index of the chosen option. `lettered` says that the prompt showed the options under A, B, ...

    The `question` tells "It is in the drawer. She thinks that it is in the basket." which half is the answer.
    """
    text, known = readable(reply), options_of(tuple(options))
    whole = bare(text)
    if lettered and (label := _LABEL.match(whole)):
        index = ord(label[1]) - ord("a")
        if index < len(options) and label[2] in (None, known.texts[index]):
            return index
    # Options that differ only in case or emphasis are told apart by their exact text, or not at all.
    if reply in options:
        return options.index(reply)
    if whole and known.texts.count(whole) == 1:
        return known.texts.index(whole)
    chosen = decide(passage(text, mentions(text, known, lettered=lettered), question, cut_off))
    return None if chosen == OTHER else chosen
