"""What a reply does with each option that it names: puts it forward, denies it, lists it or reviews it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from tomflow_grade.clauses import Clause, Topic, clauses, topic
from tomflow_grade.mentions import OTHER, Mention
from tomflow_grade.text import before

_FILLER = (
    r"""(?:[-\s"'()\[\]{}<>#:,\u2022]|[0-9]{1,2}[.)] |\\boxed|\b(?:answer|option|choice|letter|in|at|on|inside|the|an?|it's|it is|only|just|still"""
    r"|(?:most )?(?:likely|probably)|(?:clear|definite|certain|obvious|actual|approximate)ly|maybe|perhaps|therefore|thus"
    r"|then|so|either|both|l'opzione|la|il|nel|nella)\b|选项)"
)
_ONLY_FILLER = re.compile(rf"{_FILLER}{{0,20}}+", re.IGNORECASE)
_LISTING = re.compile(
    rf"(?:[.;/?&、]|{_FILLER}|\b(?:or|and|nor|but also|also|as well as|possibly|o|oppure|e)\b|或者?|和){{0,20}}+", re.IGNORECASE
)
_OR = re.compile(r"\b(?:or|alternatively|(?:could|might|may) also|oppure)\b|或", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(?:not(?! only)|cannot|never|neither|nor|no(?= [\w\0])|rather than|instead of|as opposed to|unlike|except|other than"
    r"|unlikely|rules? out|eliminate|non|né|invece d\w{1,4}|anziché)\b|n't\b|不|没|并非",
    re.IGNORECASE,
)
_BESIDE = re.compile(r"\b(?:from|out of|next to|beside|near|dal|dalla)(?: the| an?)? $|从$", re.IGNORECASE)
_REJECTION = re.compile(
    r"""["')\] ]{0,3}(?:(?:is|are|was|seems|would be|may be|might be|can be|[-\u2013\u2014:]) (?:\w{2,12}ly |also |now )?"""
    r"(?:wrong|incorrect|tempting|unlikely|irrelevant|empty|ruled out|eliminated|out\b|never|a (?:distractor|trap))"
    r"|(?:is|are|was|does|would) not\b|(?:is|was|does|would)n't|can't|cannot|non è|è (?:sbagliat|errat)|是?(?:不|错))",
    re.IGNORECASE,
)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|will|would|can|could|may|might|did|\w{2,20}(?:ed|[^\Wsu]s))\b|[\u4e00-\u9fff]|è")
_SENTENCE_ABOUT_IT = re.compile(r"[)\]]? (?:is|was|would|could|might|may|can|does|has|says|seems|suggests|means|refers)\b")
_LINE_END = re.compile(r"""[-"')\]}.!。°% ]{0,9}(?:\n|$)""")
_SENTENCE_END = re.compile(r"""["')\]]{0,3} ?(?:[\n.!?。]|$)""")
_SHARED_DENIAL = re.compile(r"""["')\]]{0,3} (?:and|or|nor)\b""")
_HEAD = re.compile(r"(?:^|\n|[.!?;。] )((?:[-#>\u2022(\[ ]|[0-9][.)]|option){0,6})$", re.IGNORECASE)
_RELATIVE = re.compile(r"\b(?:where|which|that)\b")
_WINDOW = 200
"""How much of a clause, to either side of a mention, bears on it."""


@dataclass
class Claim:
    option: int
    start: int
    end: int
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

    @cached_property
    def topic(self) -> Topic:
        return topic(f"{self.lead} {self.rest}")

    @property
    def asserted(self) -> bool:
        return not (self.denied or self.clause.aside or self.clause.supposed)


@dataclass(frozen=True)
class Passage:
    text: str
    masked: str
    """The text with null characters in the place of the options."""
    claims: list[Claim]
    question: str
    cut_off: bool

    @property
    def asked(self) -> Topic:
        return _topic_of(self.question)

    def fits(self, claim: Claim) -> bool:
        """Whether its clause speaks of what was asked about."""
        return claim.topic == self.asked

    def opens(self, claim: Claim, start: int) -> bool:
        """Whether what begins at `start` is that choice, and not a sentence about it: "The box is empty"."""
        if not claim.asserted or not _ONLY_FILLER.fullmatch(self.text, start, claim.start):
            return False
        if claim.by_letter:
            return not _SENTENCE_ABOUT_IT.match(self.text, claim.end)
        return not _VERB.search(_RELATIVE.split(claim.rest)[0])

    def fills_line(self, claim: Claim) -> bool:
        start = self.text.rfind("\n", max(0, claim.start - _WINDOW), claim.start) + 1
        return self.opens(claim, start) and bool(_LINE_END.match(self.text, claim.end))


def passage(text: str, found: Sequence[Mention], question: str, cut_off: bool) -> Passage:
    letters = list(text)
    for start, end, option, by_letter in found:
        if option != OTHER or by_letter:
            letters[start:end] = "\0" * (end - start)
    masked = "".join(letters)
    parts = iter(clauses(masked))
    claims, clause = [], next(parts)
    for start, end, option, by_letter in found:
        while clause.end <= start and (following := next(parts, None)):
            clause = following
        lead, rest = masked[max(clause.start, start - _WINDOW) : start], masked[end : min(clause.end, end + _WINDOW)]
        denied = bool(_DENIAL.search(lead) or _BESIDE.search(lead) or _REJECTION.match(masked, end))
        claims.append(Claim(option, start, end, by_letter, clause, lead, rest, denied))
    _mark_reviews(text, claims)
    _mark_lists(text, claims)
    return Passage(text, masked, claims, question, cut_off)


def is_denied(text: str) -> bool:
    return bool(_DENIAL.search(text))


@lru_cache(maxsize=4096)
def _topic_of(question: str) -> Topic:
    """Where the question is not known, it is taken to be about someone's mind."""
    return topic(question[: question.rfind("?") + 1 or None].rpartition(". ")[2]) if question else Topic.MIND


def _mark_reviews(text: str, claims: list[Claim]) -> None:
    """The entries of a review are laid out alike, and each begins with another letter."""
    layouts: dict[tuple[str, str, bool], dict[int, Claim]] = defaultdict(dict)
    for claim in claims:
        if claim.by_letter and (head := _HEAD.search(before(text, claim.start))):
            marks = head[1].strip("0123456789"), text[claim.start + 1 : claim.start + 2].strip()
            layouts[*marks, bool(_LINE_END.match(text, claim.end))].setdefault(claim.option, claim)
    for heads in layouts.values():
        for claim in heads.values():
            claim.reviewed = len(heads) > 1


def _mark_lists(text: str, claims: list[Claim]) -> None:
    runs = [claims[:1]]
    for first, second in pairwise(claims):
        if _go_together(text, first, second):
            second.denied |= first.denied and bool(_SHARED_DENIAL.match(text, first.end))
            runs[-1].append(second)
        else:
            runs.append([second])
    for run in runs:
        offered = [claim for claim in run if not claim.denied]
        several = len({claim.option for claim in offered}) > 1
        for claim in offered:
            claim.listed = several


def _go_together(text: str, first: Claim, second: Claim) -> bool:
    sentences = second.clause.sentence - first.clause.sentence
    if second.start - first.end > _WINDOW or sentences > 2:
        return False
    if first.asserted and second.asserted and _OR.search(text, first.end, second.start):
        return sentences < 2
    if not _LISTING.fullmatch(text, first.end, second.start):
        return False
    if sentences:  # As in "Yes. No.", each must be all that its sentence says.
        return bool(_ONLY_FILLER.fullmatch(first.lead.replace("\0", "")) and _SENTENCE_END.match(text, second.end))
    # In "It is in the box, and the bag is empty", the second begins a statement of its own.
    return first.clause is second.clause or not _SENTENCE_ABOUT_IT.match(text, second.end)
