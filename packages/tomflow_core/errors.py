"""The error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class TomflowError(Exception):
    """A fault that the user can mend. The message says where, what, and what to do; it is shown without a traceback."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """Name the valid word nearest to a wrong one, or all of them if none is near."""
    choices = sorted(valid)
    near = get_close_matches(word, choices, n=1)
    return f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(choices) or '(none)'}."
