"""A work to cite."""

from typing import Literal

from tomflow_core.settings import Settings


class Citation(Settings):
    """Every field is plain text, and was checked against a source. One that could not be checked is left out."""

    key: str
    kind: Literal["article", "inproceedings", "misc"]
    authors: str
    """Each as `Family, Given`, joined by `; `. A list that is cut short ends in `others`."""
    title: str
    year: int | None
    venue: str = ""
    """The journal, the proceedings, or where else it is found."""
    volume: str = ""
    pages: str = ""
    request: str = ""
    """What the user should check or add before they publish."""

    @property
    def names(self) -> list[str]:
        return self.authors.split("; ")

    @property
    def in_brief(self) -> str:
        """As in `Hu et al., 2022`."""
        families = [name.partition(",")[0] for name in self.names]
        who = f"{families[0]} et al." if families[2:] or families[-1] == "others" else " and ".join(families)
        return f"{who}, {self.year or 'n.d.'}"


def article(key: str, authors: str, title: str, year: int, journal: str, volume: str, pages: str) -> Citation:
    return Citation(
        key=key, kind="article", authors=authors, title=title, year=year, venue=journal, volume=volume, pages=pages
    )


def conference(key: str, authors: str, title: str, year: int, proceedings: str, pages: str = "") -> Citation:
    return Citation(
        key=key, kind="inproceedings", authors=authors, title=title, year=year, venue=proceedings, pages=pages
    )


def preprint(key: str, authors: str, title: str, year: int, arxiv: str) -> Citation:
    return Citation(key=key, kind="misc", authors=authors, title=title, year=year, venue=f"arXiv:{arxiv}")


def other(key: str, authors: str, title: str, year: int | None, where: str = "", *, request: str = "") -> Citation:
    return Citation(key=key, kind="misc", authors=authors, title=title, year=year, venue=where, request=request)
