"""Reading the move that a reply names in a game."""

import re
from collections.abc import Sequence

from tomflow_core.records import Reply
from tomflow_grade.choices import read_choice
from tomflow_grade.text import final_text, plain, stated_answer


def read_move(reply: Reply, names: Sequence[str], own: bool) -> int | None:
    """`names` are capital letters. `own` says that the model was asked for its own move, and not for its partner's."""
    text = plain(final_text(reply.text) or "")
    if stated_answer(text) is None:
        opening = re.split(r"[.\n]|,? (?:because|since)\b", text)[0].strip(" \"'()[]").upper()
        if opening in names:
            return names.index(opening)
        # A move that is named on the way to an answer need not be the answer.
        if reply.cut_off or (own and "partner" in text.lower()):
            return None
    # The reader of options takes no single letter for a name, so each is spelled as a word.
    spelled = re.sub(rf"(?<![\w'])[{''.join(names)}](?![\w'])", r"move\g<0>", text)
    return read_choice(spelled, [f"move{name}" for name in names], lettered=False)
