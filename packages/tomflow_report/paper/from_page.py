"""The page's methods and its first figure's caption, as LaTeX. They have no other source, so the two agree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from tomflow_report.tex_text import escaped

_EMPTY = ("br", "hr", "img", "input", "link", "meta", "wbr")
_COMMANDS = {"code": "texttt", "em": "emph", "i": "emph", "strong": "textbf", "b": "textbf"}
_LISTS = {"ul": "itemize", "ol": "enumerate"}


@dataclass
class Element:
    tag: str
    attributes: dict[str, str | None] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)

    @property
    def is_page_only(self) -> bool:
        return self.tag in ("details", "figure", "h2") or "page-only" in (self.attributes.get("class") or "").split()

    def find(self, *tags: str) -> Iterator["Element"]:
        for child in self.children:
            if isinstance(child, Element):
                yield from [child] if child.tag in tags else child.find(*tags)


class _Tree(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.open[-1].children.append(element := Element(tag, dict(attrs)))
        if tag not in _EMPTY:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if self.open[-1].tag == tag:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)


def methods_in(html: str) -> tuple[str, list[str]]:
    """With the keys that they cite."""
    (part,) = re.findall(r'<article id="methods-text">.*?</article>', html, re.DOTALL)
    keys: list[str] = []
    paragraphs = (" ".join(each.split(" ")).strip() for each in _latex(_parsed(part), keys).split("\n"))
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r" {2,}", " ", "\n".join(paragraphs)))
    return re.sub(r"(\\paragraph.*)\n+", "\\1\n", text).strip() + "\n", list(dict.fromkeys(keys))


def first_figure(html: str) -> tuple[str, str] | None:
    """The address of its PDF, and its caption."""
    for found in re.finditer(r"<figcaption.*?</figcaption>", html, re.DOTALL):
        (caption,) = _parsed(found[0]).find("figcaption")
        for link in caption.find("a"):
            if (address := link.attributes.get("href") or "").endswith(".pdf"):
                before = [each for each in caption.children if each is link or _holds(each, link)]
                caption.children = caption.children[: caption.children.index(before[0])]
                return address, " ".join(_latex(caption, []).split())
    return None


def _holds(node: Element | str, link: Element) -> bool:
    return isinstance(node, Element) and any(each is link for each in node.find("a"))


def _parsed(html: str) -> Element:
    tree = _Tree()
    tree.feed(html)
    tree.close()
    return tree.open[0]


def _latex(node: Element | str, keys: list[str]) -> str:
    if isinstance(node, str):
        return escaped(node)
    if node.is_page_only:
        return ""
    if cited := node.attributes.get("data-keys"):
        keys += cited.split(",")
        return rf"\citep{{{cited}}}"
    if node.tag == "table":
        return _rows_as_list(node, keys)
    inner = "".join(_latex(child, keys) for child in node.children)
    if node.tag in _COMMANDS:
        return rf"\{_COMMANDS[node.tag]}{{{inner}}}"
    if node.tag in _LISTS:
        return _list(_LISTS[node.tag], inner)
    return {
        "h3": f"\n\n\\paragraph{{{inner}.}}\n",
        "h4": f"\n\n\\paragraph{{{inner}.}}\n",
        "p": f"\n\n{inner}\n\n",
        "li": f"\n\\item{{}} {inner}",
        "br": "; ",
    }.get(node.tag, inner)


def _rows_as_list(table: Element, keys: list[str]) -> str:
    """A list fits a column of any width, and can go on to the next page."""
    headings, *rows = ([_latex(cell, keys).strip() for cell in row.find("th", "td")] for row in table.find("tr"))
    lines = ("; ".join(f"{name}: {cell}" for name, cell in zip(headings, row, strict=False) if cell) for row in rows)
    return _list("itemize", "".join(f"\n\\item{{}} {line}." for line in lines))


def _list(kind: str, items: str) -> str:
    return f"\n\\begin{{{kind}}}{items}\n\\end{{{kind}}}\n" if items.strip() else ""
