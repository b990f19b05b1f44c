"""Reading yes or no out of a reply."""

import re

from tomflow_grade.choices import read_choice
from tomflow_grade.text import plain

_SHORT_FORM = re.compile(r"(?!I )\w{1,20} (?:does|do|did|is|was|will|would|has)( not|n't)?\.?")


def read_yes_no(reply: str, *, cut_off: bool = False) -> bool | None:
    """True for yes or "She does.", False for no or "She does not.", and None if the reply commits to neither."""
    if not cut_off and (short := _SHORT_FORM.fullmatch(plain(reply))):
        return not short[1]
    chosen = read_choice(reply, ("no", "yes"), lettered=False, cut_off=cut_off)
    return None if chosen is None else bool(chosen)
