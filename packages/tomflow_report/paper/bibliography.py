"""The works that a page cites, and their BibTeX."""

import re
import unicodedata
from collections.abc import Iterable

from markupsafe import Markup

from tomflow_core.citations import Citation
from tomflow_report.literature import METHODS, SOFTWARE
from tomflow_report.tex_text import comment, unbroken

_VENUES = {"article": "journal", "inproceedings": "booktitle", "misc": "howpublished"}
_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"', "\u030c": "v"}


class Bibliography:
    """It holds a work only once a template has cited it, so it has nothing that the study did not use."""

    def __init__(self) -> None:
        self.cited: dict[str, Citation] = {}

    def cite(self, *works: str | Citation | None) -> Markup:
        """With the space before it. Text is a key of `METHODS` or `SOFTWARE`."""
        found = [(METHODS | SOFTWARE)[work] if isinstance(work, str) else work for work in works if work]
        self.cited |= {work.key: work for work in found}
        keys, shown = ",".join(work.key for work in found), "; ".join(work.in_brief for work in found)
        return Markup(' <cite data-keys="{}">({})</cite>').format(keys, shown) if found else Markup()

    def listed(self) -> list[str]:
        """For the page."""
        return list(map(_in_full, sorted(self.cited.values(), key=lambda work: work.in_brief.casefold())))


def as_bibtex(works: Iterable[Citation], requests: Iterable[str]) -> str:
    """`requests` name what the user must cite themselves."""
    return "\n\n".join([*map(comment, requests), *map(_entry, sorted(works, key=lambda work: work.key))]) + "\n"


def _entry(work: Citation) -> str:
    # Braces keep the name of an organisation whole, and the capitals of a title.
    names = (_text(name) if "," in name or name == "others" else f"{{{_text(name)}}}" for name in work.names)
    fields = {
        "author": " and ".join(names),
        "title": f"{{{_text(work.title)}}}",
        _VENUES[work.kind]: _text(work.venue),
        "volume": work.volume,
        "pages": work.pages.replace("-", "--"),
        "year": work.year or "n.d.",
    }
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
    return "\n".join([*([comment(work.request)] if work.request else []), f"@{work.kind}{{{work.key},", *lines, "}"])


def _text(text: str) -> str:
    """BibTeX sorts and abbreviates by bytes, so accents are written as commands."""
    split = unicodedata.normalize("NFD", unbroken(text))
    marked = re.sub(f"([A-Za-z])([{''.join(_ACCENTS)}])", lambda m: f"{{\\{_ACCENTS[m[2]]}{{{m[1]}}}}}", split)
    return unicodedata.normalize("NFC", marked)


def _in_full(work: Citation) -> str:
    where = ", ".join(filter(None, [work.venue, work.volume, work.pages]))
    parts = (f"{work.authors.replace('; others', ' et al.')} ({work.year or 'n.d.'})", work.title, where)
    return " ".join(part + "." * (part[-1] not in ".?") for part in parts if part)
