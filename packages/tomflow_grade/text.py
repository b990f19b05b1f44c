"""The text of a reply: what follows its reasoning, and the part that states its answer.

Answers' ids, the judges' prompts and the reward of training rest on this module, so a change here costs users their
stored scores. What only the readers need belongs in `declarations`.
"""

import re
import unicodedata

from tomflow_core.languages import Language

NOT_IN_A_WORD = "(?!(?<=[a-z])[a-z])"
"""At the head of a pattern, this spares it most places of a text."""

_THOUGHT = "think|thinking|thought"
_REASONING_MARK = re.compile(
    rf"(?P<opens><(?:{_THOUGHT})>|\[think\]|\A\s*<reasoning>|<\|channel\|>(?:analysis|commentary)"
    # Without its special tokens, gpt-oss's reply begins "analysisWe need to" and goes on "assistantfinalB".
    r"|\A(?-i:analysis(?=[A-Z])))"
    rf"|</(?:{_THOUGHT}|reasoning)>|\[/think\]|<\|channel\|>final(?:[^\n]{{0,40}}?<\|message\|>)|assistantfinal",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(r"<\|(?:return|end)\|>")
_COLONS = ":\uff1a"
_HEADING_MARKS = "*# \t\r\n"

_OPENING = re.compile(r"(<answer>)|(\[\[)|(\\boxed\{)", re.IGNORECASE)
_CLOSINGS = {1: re.compile("</answer>", re.IGNORECASE), 2: re.compile(r"\]\]"), 3: re.compile(r"\}")}
_STATES = re.compile(
    r"\b(?:answer|(?:correct|best|right|my) (?:option|choice))(?: here)?(?: (?:is|would be|must be|should be)\b:?|:)\s*"
    r"|\bI(?:'d| would| will|'ll)? (?:choose|pick|select|go with)\s+"
    r"|答案(?:是|为|:)[\s:]*",
    re.IGNORECASE,
)
_DISOWNS = re.compile(r"\b(?:wrong|incorrect|tempting|whether the|if the) $", re.IGNORECASE)

_LATEX_TEXT = re.compile(r"\\text(?:bf)?\{([^}\n]{0,2000}+)\}")
_HTML = re.compile(r"<(b|i|u|p|em|strong)>(.{0,2000}?)</\1>")
# As in green_box, and between a Chinese character and a letter.
_WORD_BREAK = re.compile(r"(?<=[^\W_])_(?=[^\W_])|(?<=[\u4e00-\u9fff])(?=[A-Za-z])|(?<=[A-Za-z])(?=[\u4e00-\u9fff])")
_EMPHASIS = re.compile(r"[*$`_]")
_SPACES = re.compile(r"[^\S\n]+")
_QUOTES = str.maketrans({"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'})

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
    return bool(refusal and not _ALL_THE_SAME.search(text, refusal.end()) and stated_answer(text) is None)


def before(text: str, position: int) -> str:
    return text[max(0, position - _NEARBY) : position]


def final_text(reply: str) -> str | None:
    """What follows the model's reasoning, or None if the reasoning was never closed."""
    start = _end_of_reasoning(reply)
    return None if start is None else _END_OF_TURN.sub("", reply[start:]).strip()


def answer_and_reasons(reply: str, language: Language | None = None) -> tuple[str, str]:
    """The two parts of a reply that was asked to give "Answer:" and then "Reasoning:". A thought stays in the first."""
    if (start := _end_of_reasoning(reply)) is None:
        return reply, ""
    own = (language.answer, language.reasoning.heading) if language and language.reasoning else (None, None)
    answer_heading, reasons_heading = map(_heading, ("answer", "reasoning"), own)
    answer, *rest = reasons_heading.split(_END_OF_TURN.sub("", reply[start:]), maxsplit=1)
    reasons = "".join(rest)
    if rest and not (answer := answer.rstrip(_HEADING_MARKS)):  # It gave its reasons first.
        last = max((heading.start() for heading in answer_heading.finditer(reasons)), default=0)
        reasons, answer = reasons[:last], reasons[last:]
    if heading := answer_heading.match(answer.lstrip(_HEADING_MARKS)):
        answer = heading.string[heading.end() :]
    return reply[:start] + answer.strip(), reasons.strip()


def _heading(english: str, own: str | None) -> re.Pattern[str]:
    """A model may write an English heading whatever it was asked in, and either kind of colon."""
    other = rf"|(?<![A-Za-z]){re.escape(own.rstrip(_COLONS + ' '))} ?\*{{0,3}}[{_COLONS}]\**" if own else ""
    return re.compile(rf"\b{english}\*{{0,3}}:\**{other}", re.IGNORECASE)


def _end_of_reasoning(reply: str) -> int | None:
    """The last mark decides, so a closing one needs no opening one: the chat template may have written that."""
    end: int | None = 0
    for mark in _REASONING_MARK.finditer(reply):
        if end is None or mark[0].lower() != "</reasoning>":  # Reasons in that tag may also follow the answer.
            end = None if mark["opens"] else mark.end()
    return end


def plain(text: str) -> str:
    """The text without emphasis, mathematics marks, curly quotes or runs of spaces."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_QUOTES)
    if "\\" in text:
        text = _LATEX_TEXT.sub(r"\1", text)
    if "</" in text:
        text = _HTML.sub(r"\2", text)
    return _SPACES.sub(" ", _EMPHASIS.sub("", _WORD_BREAK.sub(" ", text))).strip()


def stated_answer(text: str) -> str | None:
    """What a plain text has in its last answer tag or box, or else after its last "the answer is"."""
    tagged, end, closings = None, 0, dict(_CLOSINGS)
    for opening in _OPENING.finditer(text):
        if opening.start() >= end and (kind := opening.lastindex) in closings:
            if closing := closings[kind].search(text, opening.end()):
                tagged, end = text[opening.end() : closing.start()].strip(), closing.end()
            else:
                del closings[kind]  # Searching again from each later one would take quadratic time.
    if tagged is not None:
        return tagged
    cues = [cue.end() for cue in _STATES.finditer(text) if not _DISOWNS.search(before(text, cue.start()))]
    return text[cues[-1] :] if cues else None
