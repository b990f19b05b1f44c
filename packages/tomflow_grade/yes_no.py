"""Reading yes or no out of a reply."""

from tomflow_grade.choices import read_choice


def read_yes_no(reply: str, *, cut_off: bool = False) -> bool | None:
    """True for yes, False for no, and None if the reply commits to neither."""
    chosen = read_choice(reply, ("no", "yes"), lettered=False, cut_off=cut_off)
    return None if chosen is None else bool(chosen)
