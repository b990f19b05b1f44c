"""The text of a file, in the encodings that editors and spreadsheets save."""

import re
import sys
from functools import cache
from pathlib import Path

from tomflow_core.errors import TomflowError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With further code pages to choose from, a short Italian or English file is sometimes taken for one of those.
_CODE_PAGES = ("cp1252", "gb18030", "big5hkscs", "cp949")
_END_OF_FILE = "\x1a"
# chardet takes a short file with that mark, or with a terminal's colour codes, for binary.
_CONTROLS = bytes.maketrans(b"\x1a\x1b", b"  ")
_ADVICE = 'Save it as UTF-8 (in Excel, "CSV UTF-8").'


def read_text(path: Path) -> str:
    text, encoding = _decoded(path)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise TomflowError(
            f"{path} is not a text file: line {line} has a NUL. Remove it, or save a spreadsheet as .xlsx or .csv."
        )
    if encoding in _CODE_PAGES and (letter := re.search(r"[^\x00-\x7f]", text)):
        shown = " ".join(text[max(letter.start() - 10, 0) : letter.end() + 10].split())
        _say_once(f'{path} is not UTF-8, and is read as {encoding}, as in "{shown}". Is that wrong? {_ADVICE}')
    return text.lstrip("\ufeff").rstrip(_END_OF_FILE)


def is_unicode_or_western(path: Path) -> bool:
    """The first release took any other text for Windows-1252, or refused it."""
    text, encoding = _decoded(path)
    return encoding in _UNICODE or text == path.read_bytes().decode("cp1252", errors="replace")


def _decoded(path: Path) -> tuple[str, str]:
    import chardet

    content = path.read_bytes()
    encoding = chardet.detect(
        content.translate(_CONTROLS),
        include_encodings=(*_UNICODE, *_CODE_PAGES),
        max_bytes=len(content) + 1,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if not encoding:
        raise TomflowError(f"{path} is not text in an encoding that tomflow reads. {_ADVICE}")
    try:
        return content.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise TomflowError(f"{path}, line {line}: this is not {encoding}, as the rest is. {_ADVICE}") from None


@cache
def _say_once(note: str) -> None:
    print(note, file=sys.stderr)
