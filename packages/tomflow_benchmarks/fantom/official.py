"""How FANToM's official scorer reads a reply, faults included.

It takes "No, only Sam knows this." for yes, "Not sure" for no, and a reply that names both options for right.
"""

from tomflow_benchmarks.benchmark import Reading
from tomflow_benchmarks.scoring import choosing
from tomflow_core.records import Item
from tomflow_grade.matching import token_f1

# For yes and then no: how a reply may begin, and what it may hold.
_SIGNS = (
    (("yes", "true"), (" yes,", " yes ", " yes.", " knows ")),
    (("no", "false"), (" no,", " no ", " no.", " does not know ", " doesn't know ")),
)


def trim(reply: str) -> str:
    """White space is stripped only if a cue is found."""
    cue = next((cue for cue in ("Answer:", "Choose an answer from above:") if cue in reply), None)
    return reply.rpartition(cue)[2].strip() if cue else reply


def read(item: Item, reply: str, cut_off: bool = False) -> Reading | None:
    kind, text = item.tags["kind"], trim(reply).lower()
    if kind == "fact":
        return Reading(token_f1(text.split(), item.answer.lower().split()))
    if kind == "belief_choice":
        letter = "ab"[item.options.index(item.answer)]
        opens = text.startswith(tuple(letter + mark for mark in ").:,"))
        return Reading(float(text == letter or opens or f"({letter})" in text))
    if kind.endswith("_list"):
        return Reading(float(not any(list_faults(item, reply))))
    text = text.strip("'").strip('"')
    said = (n for n, (starts, parts) in enumerate(_SIGNS) if text.startswith(starts) or any(p in text for p in parts))
    return choosing(item, next(said, None))


def list_faults(item: Item, reply: str) -> tuple[bool, bool]:
    """Whether someone who knows is left out, and whether someone who does not is named."""
    aware, unaware = ([is_named(name, reply) for name in item.details[group]] for group in ("aware", "unaware"))
    return not all(aware), any(unaware)


def is_named(name: str, reply: str) -> bool:
    """Anywhere, also inside another word."""
    return name.lower() in trim(reply).lower()
