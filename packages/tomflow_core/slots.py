"""Texts with named slots in braces, such as {story}. Other braces stay as they are, so a text may show JSON."""

import re
from collections.abc import Collection

_SLOT = re.compile(r"\{(\w+)\}")
_LIKE_A_SLOT = re.compile(r"\{[A-Za-z_]+\}|(?<!boxed)\{ *[^\W\d]\w* *\}|\uff5b *\w+ *\uff5d")


def filled(text: str, **values: object) -> str:
    """In one pass, so that a value may itself spell a slot."""
    return _SLOT.sub(lambda slot: str(values.get(slot[1], slot[0])), text)


def stray_brace(text: str, slots: Collection[str]) -> str | None:
    """The first thing that looks like a mistyped slot: an unknown name, doubled braces, or a brace without its pair."""
    known = rf"\{{(?:{'|'.join(slots)})\}}" if slots else "(?!)"
    if doubled := re.search(rf"\{{{known}\}}", text):
        return doubled[0]
    rest = re.sub(known, "\0", text)
    if unknown := _LIKE_A_SLOT.search(rest):
        return unknown[0]
    opened = []
    for brace in re.finditer(r"\{\w*(?![\w}])|\{|\w*\}", rest):
        if brace[0].startswith("{"):
            opened.append(brace[0])
        elif not opened:
            return f"{brace[0]} without its {{"
        else:
            opened.pop()
    return f"{opened[-1]} without its }}" if opened else None
