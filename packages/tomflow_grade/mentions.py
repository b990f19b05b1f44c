"""Where a reply names an option, by its text or by its letter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tomflow_grade.numerals import IN_DIGITS, IN_WORDS, from_digits, from_words
from tomflow_grade.text import before, plain

OTHER = -1
"""In the place of an option's index: an answer that is none of the options, or several."""

_LATEX = re.compile(r"\\(?:math(?:rm|bf|it|sf)|textit)\{([^{}]{0,200})\}|\\(?:[()\[\],;! ]|left\b|right\b|quad\b)")
_DEGREES = re.compile(r"\^\{?\\circ\}?| degrees\b")
_SPACES = re.compile(" +")
# A Chinese character and a punctuation mark are one token each.
_TOKEN = re.compile(
    rf"""(?P<digits>{IN_DIGITS})|(?P<words>{IN_WORDS})|[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|[^\w {{}}\\"]""",
    re.IGNORECASE,
)
_LEADING = re.compile(r"(?:(?:in|at|on|inside) )?(?:the|an?|il|l[aoe]|gli|nel(?:l[ao])?) (?=\w)", re.IGNORECASE)
_SYNONYMS = {"yeah": "yes", "yep": "yes", "true": "yes", "nope": "no", "false": "no"}

_LETTER = re.compile(r"(?<![\w\\^-])(?<![A-Za-z][.('])(?<!\w/(?=[a-z]))[A-Za-z](?![\w(]|[-']\w|\.\w\.)")
_CALLED_OPTION = re.compile(r"(?:\b(?:option|choice|letter|answer|opzione|risposta|lettera)s?|选项) $", re.IGNORECASE)
_STARTS = re.compile(r"(?:^|[\n.:;!?。])[-#>\u2022\"'(\[{ ]{0,9}$")
# After any other word, a letter names a thing: box A, point B.
_BEFORE_LABEL = re.compile(
    r"(?:^|[^\w ∠△=+]|[\u4e00-\u9fff]|'s|\b(?:is|be|was|to|in|at|with|for|so|but|not|or|and|nor|than|of|then|say|choose"
    r"|chooses|pick|select|think|guess|leaves|therefore|thus|hence|either|neither|both|maybe|perhaps"
    r"|\w{2,12}ly|è|la|o|e|ma|quindi|dunque|direi|scelgo)) ?$",
    re.IGNORECASE,
)
# Before any other word, "A", "I" and a small letter are ordinary words.
_AFTER_LABEL = re.compile(
    r"""(?! ["']?[A-Za-z0-9])| (?:is|was|seems|fits|would be|because|since|as|and|or|nor|but)\b"""
)
_OPERATOR = re.compile(r"[°%]? ?(?:[=+^>\u00d7÷≈]|<(?!/)|[-/:] ?[0-9(\\]|\\(?:times|cdot|div|approx))")
_OPERAND = re.compile(r"(?:[+^*\u00d7÷√∠]|[0-9)°] ?[-/]|[0-9]:|\\(?:times|cdot|div|sqrt|[dt]?frac)|\})[ {(]{0,2}$")
_WORD_END = re.compile(r"(?![A-Za-z0-9]|[.,][0-9])")
_NUMBERING = re.compile(r"[.)] \S")
_AFTER_LETTER = re.compile(r"""[-\u2013\u2014.:)\]}("' ]{1,6}""")
_ENDS_CLAUSE = re.compile(
    r"(?! ?\w|-\w)| (?:because|since|as|but|and|or|he|she|they|it|I|we|you|is the)\b", re.IGNORECASE
)


class Mention(NamedTuple):
    start: int
    end: int
    option: int
    by_letter: bool = False


@dataclass(frozen=True)
class Options:
    texts: tuple[str, ...]
    """Each option as `bare` gives it."""
    phrases: dict[str, list[tuple[list[str], int]]]
    """The words that name each option, under the first of them. The longest come first: "red box" is not "box"."""
    numeric: bool


def readable(text: str) -> str:
    """`plain`, and without the LaTeX that only lays out."""
    text = plain(text).replace("\u2212", "-")
    if "\\" in text:
        text = _SPACES.sub(" ", _LATEX.sub(lambda mark: mark[1] or " ", text)).strip()
    return _DEGREES.sub("°", text)


def bare(text: str) -> str:
    return text.rstrip(".!。").lower()


def core(text: str) -> str:
    """Without the "in the" that it begins with."""
    return text[lead.end() :] if (lead := _LEADING.match(text)) else text


def _spelled(token: re.Match[str]) -> str:
    """In lower case, and a number in one spelling."""
    if not token.lastgroup:
        return token[0].lower()
    return from_digits(token[0]) if token.lastgroup == "digits" else from_words(token[0])


@lru_cache(maxsize=4096)
def options_of(options: tuple[str, ...], *, alike: bool = False) -> Options:
    """`alike` says that they are all spellings of one answer, whose index is 0."""
    texts = tuple(bare(readable(option)) for option in options)
    # "In the box" is also named by "box", if that still tells the options apart.
    cores = [core(text) for text in texts]
    spelled = [
        list(_TOKEN.finditer(text)) for text in (cores if alike or len(set(cores)) == len(set(texts)) else texts)
    ]
    named: dict[tuple[str, ...], int] = {}
    for option, phrase in enumerate(spelled):
        first = named.setdefault(key := tuple(map(_spelled, phrase)), 0 if alike else option)
        named[key] = first if alike or (first != OTHER and options[first] == options[option]) else OTHER
    if set(named) == {("yes",), ("no",)}:
        named |= {(word,): named[meaning,] for word, meaning in _SYNONYMS.items()}
    phrases: dict[str, list[tuple[list[str], int]]] = {}
    for key in sorted(filter(None, named), key=len, reverse=True):
        phrases.setdefault(key[0], []).append((list(key), named[key]))
    return Options(texts, phrases, numeric=all(phrase and phrase[0].lastgroup for phrase in spelled))


def mentions(text: str, options: Options, *, lettered: bool) -> list[Mention]:
    """In order, and without overlap. A letter and the text that it labels are one mention."""
    texts = {mention.start: mention for mention in _by_text(text, options)}
    letters = {mention.start: mention for mention in _by_letter(text, options, texts)} if lettered else {}
    found: list[Mention] = []
    for start in sorted(texts | letters):
        if not found or start >= found[-1].end:
            rivals = (each[start] for each in (letters, texts) if start in each)
            found.append(max(rivals, key=lambda mention: mention.end))
    return found


def _by_text(text: str, options: Options) -> Iterator[Mention]:
    """Among options that are numbers, any other number is a mention of OTHER."""
    tokens = list(_TOKEN.finditer(text))
    words, free = list(map(_spelled, tokens)), 0
    for at, token in enumerate(tokens):
        is_number = options.numeric and token.lastgroup
        if at < free or not (is_number or words[at] in options.phrases):
            continue
        phrases = options.phrases.get(words[at], ())
        size, option = next(((len(p), n) for p, n in phrases if words[at : at + len(p)] == p), (0, OTHER))
        if (size or is_number) and _can_answer(text, token, end := tokens[at + max(size - 1, 0)].end()):
            free = at + size
            yield Mention(token.start(), end, option)


def _can_answer(text: str, first: re.Match[str], end: int) -> bool:
    """Some options are spelled like what any text is full of: a number in a sum, "no", "a", "是"."""
    lead, word = before(text, first.start()), first[0].lower()
    if first.lastgroup:
        numbering = lead[-1:] in ("", "\n") and first.end() == end and _NUMBERING.match(text, end) and "\n" in text
        on_the_way = lead.rstrip().endswith("=") and text.find("=", end) > 0
        return not (numbering or on_the_way or _OPERATOR.match(text, end) or _OPERAND.search(lead))
    if end > first.end():
        return True
    if word in ("true", "false"):
        return bool(_ENDS_CLAUSE.match(text, end) and _BEFORE_LABEL.search(lead))
    if word in ("no", "是"):
        return bool(_ENDS_CLAUSE.match(text, end))
    if len(word) == 1 and word.isascii() and word.isalpha():
        return bool(_LETTER.match(text, first.start())) and not _is_a_word(text, first.start())
    return True


def _by_letter(text: str, options: Options, texts: dict[int, Mention]) -> Iterator[Mention]:
    for match in _LETTER.finditer(text):
        start, end = match.span()
        option, lead = ord(match[0].upper()) - ord("A"), before(text, start)
        bracketed = text[end : end + 1] in (")", "]") and (lead[-1:] in ("(", "[") or _STARTS.search(lead))
        if option >= len(options.texts):
            if bracketed and match[0].isupper():
                yield Mention(start, end, OTHER, by_letter=True)
            continue
        labelled = _with_its_text(text, Mention(start, end, option, by_letter=True), options, texts)
        with_own_text = labelled.end > end and labelled.option == option and (match[0].isupper() or text[end] != " ")
        stands_free = _BEFORE_LABEL.search(lead) and not _is_a_word(text, start) and not _OPERATOR.match(text, end)
        if bracketed or with_own_text or stands_free or _CALLED_OPTION.search(lead):
            yield labelled


def _with_its_text(text: str, letter: Mention, options: Options, texts: dict[int, Mention]) -> Mention:
    """A letter that labels the text of another option is a mention of OTHER."""
    if not (gap := _AFTER_LETTER.match(text, letter.end)):
        return letter
    own, article = options.texts[letter.option], _LEADING.match(text, gap.end())
    named = texts.get(gap.end()) or (texts.get(article.end()) if article else None)
    end = gap.end() + len(own)
    if own and text[gap.end() : end].lower() == own and not (named and named.end > end) and _WORD_END.match(text, end):
        return letter._replace(end=end)
    if named and named.option == letter.option:
        return letter._replace(end=named.end)
    # In "B. The drawer is empty" a sentence begins, and in "A. B." a list goes on.
    if named and named.option != OTHER and named.end - named.start > 1 and _ENDS_CLAUSE.match(text, named.end):
        return Mention(letter.start, named.end, OTHER, by_letter=True)
    return letter


def _is_a_word(text: str, at: int) -> bool:
    article = text[at] == "A" and _STARTS.search(before(text, at))
    return bool(article or text[at] == "I" or text[at].islower()) and not _AFTER_LABEL.match(text, at + 1)
