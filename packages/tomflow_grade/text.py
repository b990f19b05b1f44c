"""Finding the part of a reply that states its answer."""

import re
import unicodedata

_TAGGED = re.compile(r"<answer>(.*?)</answer>|\[\[(.*?)\]\]|\\boxed\{(.*?)\}", re.IGNORECASE | re.DOTALL)
_DECLARATION = re.compile(
    r"\b(?:answer|(?:correct|best|right|my) (?:option|choice))(?: here)?(?: (?:is|would be|must be|should be)\b:?|:)\s*"
    r"|\bI(?:'d| would| will|'ll)? (?:choose|pick|select|go with)\s+",
    re.IGNORECASE,
)
_QUOTES = str.maketrans({"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'})

HEDGE = re.compile(
    r"\b(?:not sure|unsure|no idea|no way to|unclear|hard to (?:say|tell)|(?:cannot|can't) (?:tell|say|be determined)"
    r"|I (?:don't|do not) know)\b",
    re.IGNORECASE,
)


def final_text(reply: str) -> str | None:
    """What follows the model's reasoning, or None if a `<think>` block was never closed."""
    text = reply.rpartition("</think>")[2]
    return None if "<think>" in text else text.strip()


def plain(text: str) -> str:
    """The text without emphasis, mathematics marks, curly quotes or runs of spaces."""
    text = re.sub(r"\\text(?:bf)?\{(.*?)\}", r"\1", unicodedata.normalize("NFKC", text).translate(_QUOTES))
    return re.sub(r"[^\S\n]+", " ", re.sub(r"[*$`_]", "", text)).strip()


def declarations(text: str) -> list[str]:
    """What a plain text declares as its answer, in tags or after words such as "the answer is". The last is first."""
    tagged = [match[match.lastindex or 0].strip() for match in _TAGGED.finditer(text)]
    declared = [
        text[match.end() :]
        for match in _DECLARATION.finditer(text)
        if not re.search(r"\b(?:wrong|incorrect|tempting|whether the|if the) $", text[: match.start()], re.IGNORECASE)
    ]
    return (tagged or declared)[::-1]
