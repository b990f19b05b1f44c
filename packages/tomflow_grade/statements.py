"""What a reply does with each option that it names: puts it forward, denies it, lists it or reviews it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tomflow_grade.clauses import Clause, Topic, clauses, topic, topic_asked
from tomflow_grade.mentions import OTHER, Mention
from tomflow_grade.text import before

_WINDOW = 200
"""How much of a clause, to either side of a mention, bears on it."""

_FILLER = (
    r"""[-\s"'()\[\]{}<>#,\u2022]|[0-9]{1,2}[.)] |\\boxed|选项|\b(?:option|choice|letter|in|at|on|inside|the|an?|only"""
    r"|just|still|(?:most )?(?:likely|probably)|(?:clear|definite|certain|obvious|actual|approximate)ly"
    r"|either|both|it's|it is|l'opzione|la|il|nel|nella)\b"
)
_ONLY_FILLER = re.compile(rf"(?:{_FILLER}|:|\b(?:answer|therefore|thus|then|so)\b){{0,20}}+", re.IGNORECASE)
_SEPARATOR = r"[\n,.;/?&、和]|或者?|\b(?:or|and|nor|but also|also|as well as|possibly|o|oppure|e)\b"
_LISTING = re.compile(
    rf" (?:the )?|(?=[^\0]{{0,9}}?(?:{_SEPARATOR}))(?:{_SEPARATOR}|{_FILLER}|maybe|perhaps){{1,20}}+", re.IGNORECASE
)
_ALTERNATIVE = re.compile(r"\b(?:or|alternatively|(?:could|might|may) also|oppure)\b|或", re.IGNORECASE)
_CONJUNCTION = re.compile(r"""["')\]]{0,3} (?:and|or|nor)\b""")

_DENIAL = re.compile(
    r"\b(?:not(?! only)|cannot|never|neither|nor|no(?= [\w\0])|rather than|instead of|as opposed to|unlike|except"
    r"|(?:you|one|we|people) (?:might|may|could) (?:think|say)"
    r"|other than|unlikely|rules? out|eliminate|non|né|invece d\w{1,4}|anziché)\b|n't\b|不|没|并非",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"\b(?:from|out of|next to|beside|near|any(?:where|thing|one) but|dal|dalla)(?: the| an?)? $|从$", re.IGNORECASE
)
_REJECTION = re.compile(
    r"""["')\] ]{0,3}(?:(?:is|are|was|seems|(?:would|may|might|can) be|[-\u2013\u2014:]) """
    r"(?:\w{2,12}ly |also |now |both )?"
    r"(?:wrong|incorrect|tempting|unlikely|irrelevant|empty|ruled out|eliminated|out\b|never|a (?:distractor|trap))"
    r"|(?:is|are|was|does|do|would)(?: not\b|n't)|can't|cannot|non è|è (?:sbagliat|errat)|[是都]?[不错])",
    re.IGNORECASE,
)

_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|will|would|can|could|may|might|did|\w{2,20}(?:ed|[^\Wsu]s))\b|[\u4e00-\u9fffè]"
)
_RELATIVE = re.compile(r"\b(?:where|which|that)\b")
_ITS_PREDICATE = re.compile(
    r"[)\]]?(?:, \w{1,12},)? (?:is|was|would|could|might|may|can|does|has|says|seems|suggests|means|refers)\b"
)
_LINE_END = re.compile(r"""[-"')\]}.!。°% ]{0,9}(?:\n|$)""")
_SENTENCE_END = re.compile(r"""["')\]]{0,3} ?(?:[\n.!?。]|$)""")
_REMARK = re.compile(r"\)? ?(?:[-\u2013\u2014:] |\n.{0,4}\n?$)")
_WORD = re.compile(r"\w")
_LOCATES = re.compile(r"\bit(?:'s| is) (?:\w{1,12} )?(?:in|at|on|inside)\b", re.IGNORECASE)
_IF = re.compile(r"\b(?:if|suppose|se)\b|如果", re.IGNORECASE)
_SUBJECT = re.compile(r"\b(?!(?:He|She|They|It)\b)([A-Z][a-z]{1,20}) (?:will|would|thinks|believes|expects|knows)\b")
_HEAD = re.compile(r"(?:^|\n|[.!?;。] )((?:[-#>\u2022(\[ ]|[0-9][.)]|option){0,6})$", re.IGNORECASE)


@dataclass
class Statement:
    """A mention in its place."""

    start: int
    end: int
    option: int
    by_letter: bool
    clause: Clause
    lead: str
    """The words of its clause before it."""
    rest: str
    """And those after it."""
    denied: bool
    listed: bool = False
    """It is named in one breath with another answer: "A or B"."""
    reviewed: bool = False
    """It heads one entry of a review that goes through the options."""

    @property
    def answer(self) -> int:
        return OTHER if self.listed else self.option

    @property
    def asserted(self) -> bool:
        return not (self.denied or self.clause.aside or self.clause.supposed)

    @cached_property
    def topic(self) -> Topic:
        return topic(f"{self.lead} {self.rest}")


@dataclass(frozen=True)
class Passage:
    text: str
    masked: str
    """The text with null characters in the place of the options."""
    statements: list[Statement]
    question: str
    cut_off: bool

    @cached_property
    def asked(self) -> Topic:
        return topic_asked(self.question)

    @cached_property
    def asked_if(self) -> bool:
        return bool(_IF.search(self.question))

    def between(self, start: int, end: int) -> list[Statement]:
        first, last = (bisect_left(self.statements, at, key=lambda each: each.start) for at in (start, end))
        return self.statements[first:last]

    def about(self, each: Statement) -> str:
        """The words that bear on it: its clause or, in a review, its entry."""
        rest = self.masked[each.end : each.end + _WINDOW].partition("\n")[0] if each.reviewed else each.rest
        own, other, _ = rest.partition("\0")
        return f"{each.lead}\0{own.rpartition('.')[0] if other and each.reviewed else own}"

    def concludes(self, each: Statement) -> bool:
        return each.clause.concludes and (each.by_letter or self.fits(each))

    def of_someone_else(self, each: Statement) -> bool:
        """Only where the question names someone, since "she" may be anyone."""
        subject = _SUBJECT.search(each.lead)
        return bool(subject and subject[1] not in self.question and self.question[1:] != self.question[1:].lower())

    def fits(self, each: Statement) -> bool:
        """Whether its clause speaks of what was asked about."""
        return each.topic == self.asked

    def opens(self, each: Statement, start: int, end: int | None = None) -> bool:
        """Whether the text from `start` begins with that choice, and not with a sentence about it: "A is where..."."""
        if not each.asserted or not _ONLY_FILLER.fullmatch(self.text, start, each.start):
            return False
        if each.by_letter:
            return not _ITS_PREDICATE.match(self.text, each.end)
        if _LOCATES.search(self.text, start, each.start):  # "It is in the box" may tell only the facts.
            return False
        return each.end == end or not _VERB.search(_RELATIVE.split(each.rest)[0])

    def fills_sentence(self, each: Statement) -> bool:
        """As in "Where will she look? In the basket.", or after a colon or "so"."""
        start = each.clause.start
        if not (each.clause.concludes or self.text[max(0, start - 1) : start] in "\n.!?:。"):
            return False
        return self.opens(each, start) and bool(_SENTENCE_END.match(self.text, each.end))

    def closes(self, each: Statement) -> bool:
        """Whether the last line holds nothing else."""
        start = self.text.rfind("\n", max(0, each.start - _WINDOW), each.start) + 1
        return (
            self.opens(each, start)
            and bool(_LINE_END.match(self.text, each.end))
            and not _WORD.search(self.text, each.end)
        )


def passage(text: str, found: Sequence[Mention], question: str, cut_off: bool) -> Passage:
    characters = list(text)
    for start, end, option, by_letter in found:
        if option != OTHER or by_letter:
            characters[start:end] = "\0" * (end - start)
    masked = "".join(characters)
    parts = iter(clauses(masked, {mention.end for mention in found}))
    statements, clause = [], next(parts)
    for start, end, option, by_letter in found:
        while clause.end <= start and (following := next(parts, None)):
            clause = following
        lead, rest = masked[max(clause.start, start - _WINDOW) : start], masked[end : min(clause.end, end + _WINDOW)]
        denied = denies(lead) or bool(_ELSEWHERE.search(before(masked, start)) or _REJECTION.match(masked, end))
        statements.append(Statement(start, end, option, by_letter, clause, lead, rest, denied))
    if len(statements) > 1:
        _mark_reviews(text, statements)
        _mark_lists(text, statements)
    # A review that was cut off may have only its first entry: "A. the drawer - this is where".
    if cut_off and found and found[0].by_letter and found[0].option == 0 and _REMARK.match(text, found[0].end):
        statements[0].reviewed = True
    return Passage(text, masked, statements, question, cut_off)


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def _mark_reviews(text: str, statements: list[Statement]) -> None:
    """The entries of a review are laid out alike, and each begins with another letter."""
    layouts: dict[tuple[str, str, bool], dict[int, Statement]] = defaultdict(dict)
    for each in statements:
        if each.by_letter and (head := _HEAD.search(before(text, each.start))):
            marks = head[1].strip("0123456789"), text[each.start + 1 : each.start + 2].strip()
            layouts[*marks, bool(_LINE_END.match(text, each.end))].setdefault(each.option, each)
    for heads in layouts.values():
        for each in heads.values():
            each.reviewed = len(heads) > 1


def _mark_lists(text: str, statements: list[Statement]) -> None:
    runs = [statements[:1]]
    for first, second in pairwise(statements):
        if not _go_together(text, first, second):
            runs.append([])
        elif _CONJUNCTION.match(text, first.end):  # "Not A or C" and "A and C are wrong" deny both.
            plural = second.denied and second.rest.lstrip(")").startswith((" are", " do ", " don't", " can"))
            first.denied, second.denied = first.denied or plural, first.denied or second.denied
        runs[-1].append(second)
    for run in runs:
        offered = [each for each in run if not each.denied]
        several = len({each.option for each in offered}) > 1
        for each in offered:
            each.listed = several


def _go_together(text: str, first: Statement, second: Statement) -> bool:
    sentences = second.clause.sentence - first.clause.sentence
    if second.start - first.end > _WINDOW or first.clause.supposed != second.clause.supposed:
        return False
    if sentences < 2 and first.asserted and second.asserted and _ALTERNATIVE.search(text, first.end, second.start):
        return True
    if not _LISTING.fullmatch(text, first.end, second.start) or (
        first.by_letter and second.option == OTHER and not second.by_letter
    ):
        return False
    alone = bool(_ONLY_FILLER.fullmatch(first.lead.replace("\0", "")))
    if sentences:  # As in "Yes. No.", each must be all that its sentence says.
        return alone and bool(_SENTENCE_END.match(text, second.end))
    # In "It is in the box, and the bag is empty", the second begins a statement of its own.
    return alone or first.clause is second.clause or not _ITS_PREDICATE.match(text, second.end)
