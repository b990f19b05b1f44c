"""Whether a short free answer gives the gold."""

from collections.abc import Sequence

from tomflow_grade.matching import matches, words


def read_short(reply: str, golds: Sequence[str], *, question: str, context: str, cut_off: bool = False) -> bool | None:
    """True if the reply gives one of the golds, False if something else, None if it was cut off before an answer."""
    said = f" {' '.join(words(reply))} "
    if any(matches(reply, gold) or f" {' '.join(words(gold))} " in said for gold in golds):
        return True
    return None if cut_off else False
