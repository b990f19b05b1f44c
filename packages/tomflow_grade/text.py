"""Finding the part of a reply that states its answer.

Every repeat in a reader's patterns is bounded or ends its pattern, so that no reply takes more than linear time.
"""

import re
import unicodedata
from collections.abc import Iterator

NOT_IN_A_WORD = "(?!(?<=[a-z])[a-z])"
"""At the head of a pattern, this spares it most places of a text."""

_THOUGHT = "think|thinking|thought|reasoning"
_REASONING_MARK = re.compile(
    rf"(?P<opens><(?:{_THOUGHT})>|\[(?:{_THOUGHT})\]|<\|channel\|>(?:analysis|commentary)"
    # Without its special tokens, gpt-oss's reply begins "analysisWe need to" and goes on "assistantfinalB".
    r"|\A(?-i:analysis(?=[A-Z])))"
    rf"|</(?:{_THOUGHT})>|\[/(?:{_THOUGHT})\]|<\|channel\|>final(?:[^\n]{{0,40}}?<\|message\|>)|assistantfinal",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(r"<\|(?:return|end)\|>")
_REASONS_HEADING = re.compile(r"\breasoning\*{0,3}:\**", re.IGNORECASE)
_ANSWER_HEADING = re.compile(r"\banswer\*{0,3}:\**", re.IGNORECASE)
_HEADING_MARKS = "*# \t\r\n"

_TAG = re.compile(r"(<answer>|\[\[)|</answer>|\]\]", re.IGNORECASE)
_FIELD = re.compile(
    r"""[{,]\s{0,9}["'](?:(?:final|correct|best|selected|chosen) ?)?(?:answer|choice|option|risposta|答案)"""
    r"""(?: ?letter)?["'] ?:\s{0,9}(?:"([^"]{0,300})|'([^']{0,300})|(\[[^\]]{0,300}|[^,{}\n]{1,300}))""",
    re.IGNORECASE,
)
_DECLARATION = re.compile(
    rf"{NOT_IN_A_WORD}(?:"
    r"\\boxed\{(?P<boxed>(?:[^{}]|\{[^{}]{0,40}\}){0,200})\}"
    r"|\b(?:answer|(?:correct|best|right|final|my) (?:option|choice))(?: (?:option|choice))?(?: letter| here)?"
    r"(?: \([^()]{1,30}\))?(?:(?: to (?:the|this|your) question)? (?:is|would be|must be|should be)\b:?|:)\s*"
    r"|\bI(?:'d| would| will|'ll)? (?:choose|pick|select|go with)\s+"
    r"|\brisposta(?: (?:corretta|giusta|esatta|finale))?(?: è\b:?|:)\s*"
    r"|(?:答案|选项)(?:应该?)?[是为选:][\s:]*|(?:[,故应该我]|所以|因此)选(?!项)择?[\s:]*)",
    re.IGNORECASE,
)
_NOT_ITS_OWN = re.compile(
    r"\b(?:wrong|incorrect|tempting|obvious|naive|(?:whether|if|(?:might|may|people) (?:think|say)(?: that)?) the) $",
    re.IGNORECASE,
)

_LATEX_TEXT = re.compile(r"\\text(?:bf)?\{([^{}\n]{0,300})\}")
_HTML = re.compile(r"<(/?)(b|i|u|p|em|strong)>")
# As in green_box, and between a Chinese character and a letter.
_WORD_BREAK = re.compile(r"(?<=[^\W_])_(?=[^\W_])|(?<=[\u4e00-\u9fff])(?=[A-Za-z])|(?<=[A-Za-z])(?=[\u4e00-\u9fff])")
_EMPHASIS = re.compile(r"[*$`_]")
_SPACES = re.compile(r"[^\S\n]+")
_SIGNS = str.maketrans({"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2212": "-"})

# The doubt must be the writer's own: "Mia has no idea that it was moved" explains a false belief.
HEDGE = re.compile(
    rf"{NOT_IN_A_WORD}(?:"
    r"(?:\b(?:I|we|one|it)(?:'m|'s| am| is| are| have)?(?: \w{1,12}ly| still)? |\bthere(?:'s| is) |^|[.;!?] |\bbut )"
    r"(?:not (?:\w{1,12}ly )?(?:sure|certain|clear)|unsure|uncertain|unknown|no idea|no way (?:to|of)"
    r"|do(?:n't| not) know|(?:cannot|can't|(?:un|not )able to) (?:tell|say|know|decide|choose|determine|be sure))"
    r"\b(?!:| (?:that|about)\b| to (?:her|him|them|(?-i:[A-Z])))"
    r"|\b(?:unclear(?! to )|it depends|(?:hard|impossible|not possible) to (?:say|tell|know|determine|answer)"
    r"|(?:cannot|can't) be (?:determined|known|answered)|(?:not(?: \w{1,12})? enough|insufficient) information)\b"
    r"|无法(?:确定|判断)|\bnon (?:lo so|saprei|si può (?:dire|sapere|stabilire)))",
    re.IGNORECASE | re.MULTILINE,
)

_REFUSAL = re.compile(
    r"(?:.{0,40}\b(?:sorry|apologi[sz]e|afraid|as an AI)\b.{0,40}?)?\bI(?: can't| cannot| won't| will not"
    r"|(?:'m| am) (?:unable|not able) to) (?:help|assist|comply|answer|provide|fulfill?|engage|do that)\b",
    re.IGNORECASE | re.DOTALL,
)
_ALL_THE_SAME = re.compile(r"\b(?:but|however|although|though)\b", re.IGNORECASE)
_LONGEST = 16_000
"""Of a longer reply, only so many characters are read: its two ends, where an answer stands."""
_NEARBY = 30
"""How far before a word to look for what negates or labels it."""


def is_refusal(text: str) -> bool:
    refusal = _REFUSAL.match(text := plain(text))
    return bool(refusal and not _ALL_THE_SAME.search(text, refusal.end()) and not declarations(text))


def before(text: str, position: int) -> str:
    return text[max(0, position - _NEARBY) : position]


def final_text(reply: str) -> str | None:
    """What follows the model's reasoning, or None if the reasoning was never closed."""
    start = _end_of_reasoning(reply)
    return None if start is None else _END_OF_TURN.sub("", reply[start:]).strip()


def answer_and_reasons(reply: str) -> tuple[str, str]:
    """The two parts of a reply that was asked to give "Answer:" and then "Reasoning:". A thought stays in the first."""
    if (start := _end_of_reasoning(reply)) is None:
        return reply, ""
    answer, *rest = _REASONS_HEADING.split(_END_OF_TURN.sub("", reply[start:]), maxsplit=1)
    reasons = "".join(rest)
    if rest and not (answer := answer.rstrip(_HEADING_MARKS)):  # It gave its reasons first.
        last = max((heading.start() for heading in _ANSWER_HEADING.finditer(reasons)), default=0)
        reasons, answer = reasons[:last], reasons[last:]
    if heading := _ANSWER_HEADING.match(answer.lstrip(_HEADING_MARKS)):
        answer = heading.string[heading.end() :]
    return reply[:start] + answer.strip(), reasons.strip()


def _end_of_reasoning(reply: str) -> int | None:
    """The last mark decides, so a closing one needs no opening one: the chat template may have written that."""
    end: int | None = 0
    for mark in _REASONING_MARK.finditer(reply):
        end = None if mark["opens"] else mark.end()
    return end


def plain(text: str) -> str:
    """The text without emphasis, mathematics marks, curly quotes or runs of spaces."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    if "\\" in text:
        text = _LATEX_TEXT.sub(r"\1", text)
    if "</" in text:
        closed = {name for slash, name in _HTML.findall(text) if slash}
        text = _HTML.sub(lambda tag: "" if tag[2] in closed else tag[0], text)
    return _SPACES.sub(" ", _EMPHASIS.sub("", _WORD_BREAK.sub(" ", text))).strip()


def declarations(text: str) -> list[str]:
    """What a plain text declares as its answer, in the order of `declared_spans`."""
    return [text[start:end].strip() for start, end in declared_spans(text)]


def declared_spans(text: str) -> list[tuple[int, int]]:
    """Answer tags and JSON fields, and then what is boxed or follows "the answer is". Of each, the last is first."""
    fields = [field.span(field.lastindex or 0) for field in _FIELD.finditer(text)]
    said, end = [], len(text)
    for cue in reversed(list(_DECLARATION.finditer(text))):
        if cue["boxed"] is not None:
            said.append(cue.span("boxed"))
        elif not _NOT_ITS_OWN.search(before(text, cue.start())):
            said.append((cue.end(), end))
            end = cue.start()
    return sorted([*_tagged(text), *fields], reverse=True) + said


def _tagged(text: str) -> Iterator[tuple[int, int]]:
    start = None
    for tag in _TAG.finditer(text):
        if start is not None and not tag[1]:
            yield start, tag.start()
        start = tag.end() if tag[1] else None
