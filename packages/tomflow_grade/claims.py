"""What a reply does with each option that it names: puts it forward, denies it, lists it or reviews it."""

import re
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
    r"|just|still|(?:most )?(?:likely|probably)|(?:clear|definite|certain|obvious|actual|approximate)ly|maybe|perhaps"
    r"|either|both|it's|it is|l'opzione|la|il|nel|nella)\b"
)
_ONLY_FILLER = re.compile(rf"(?:{_FILLER}|:|\b(?:answer|therefore|thus|then|so)\b){{0,20}}+", re.IGNORECASE)
_SEPARATOR = r"[\n,.;/?&、和]|或者?|\b(?:or|and|nor|but also|also|as well as|possibly|o|oppure|e)\b"
_LISTING = re.compile(
    rf" (?:the )?|(?=[^\0]{{0,9}}?(?:{_SEPARATOR}))(?:{_SEPARATOR}|{_FILLER}){{1,20}}+", re.IGNORECASE
)
_ALTERNATIVE = re.compile(r"\b(?:or|alternatively|(?:could|might|may) also|oppure)\b|或", re.IGNORECASE)
_CONJUNCTION = re.compile(r"""["')\]]{0,3} (?:and|or|nor)\b""")

_DENIAL = re.compile(
    r"\b(?:not(?! only)|cannot|never|neither|nor|no(?= [\w\0])|rather than|instead of|as opposed to|unlike|except"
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
_ITS_PREDICATE = re.compile(r"[)\]]? (?:is|was|would|could|might|may|can|does|has|says|seems|suggests|means|refers)\b")
_LINE_END = re.compile(r"""[-"')\]}.!。°% ]{0,9}(?:\n|$)""")
_SENTENCE_END = re.compile(r"""["')\]]{0,3} ?(?:[\n.!?。]|$)""")
_HEAD = re.compile(r"(?:^|\n|[.!?;。] )((?:[-#>\u2022(\[ ]|[0-9][.)]|option){0,6})$", re.IGNORECASE)


@dataclass
class Claim:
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
    claims: list[Claim]
    question: str
    cut_off: bool

    @property
    def asked(self) -> Topic:
        return topic_asked(self.question)

    def fits(self, claim: Claim) -> bool:
        """Whether its clause speaks of what was asked about."""
        return claim.topic == self.asked

    def opens(self, claim: Claim, start: int, end: int | None = None) -> bool:
        """Whether the text from `start` begins with that choice, and not with a sentence about it: "A is where..."."""
        if not claim.asserted or not _ONLY_FILLER.fullmatch(self.text, start, claim.start):
            return False
        if claim.by_letter:
            return not _ITS_PREDICATE.match(self.text, claim.end)
        return claim.end == end or not _VERB.search(_RELATIVE.split(claim.rest)[0])

    def fills_sentence(self, claim: Claim) -> bool:
        """As in "Where will she look? In the basket.", or after a colon or "so"."""
        start = claim.clause.start
        if not (claim.clause.concludes or self.text[max(0, start - 1) : start] in "\n.!?:。"):
            return False
        has_verb = "'s" in claim.lead or _VERB.search(claim.lead)
        return not has_verb and self.opens(claim, start) and bool(_SENTENCE_END.match(self.text, claim.end))

    def fills_line(self, claim: Claim) -> bool:
        start = self.text.rfind("\n", max(0, claim.start - _WINDOW), claim.start) + 1
        return self.opens(claim, start) and bool(_LINE_END.match(self.text, claim.end))


def passage(text: str, found: Sequence[Mention], question: str, cut_off: bool) -> Passage:
    characters = list(text)
    for start, end, option, by_letter in found:
        if option != OTHER or by_letter:
            characters[start:end] = "\0" * (end - start)
    masked = "".join(characters)
    parts = iter(clauses(masked))
    claims, clause = [], next(parts)
    for start, end, option, by_letter in found:
        while clause.end <= start and (following := next(parts, None)):
            clause = following
        lead, rest = masked[max(clause.start, start - _WINDOW) : start], masked[end : min(clause.end, end + _WINDOW)]
        denied = denies(lead) or bool(_ELSEWHERE.search(before(masked, start)) or _REJECTION.match(masked, end))
        claims.append(Claim(start, end, option, by_letter, clause, lead, rest, denied))
    if len(claims) > 1:
        _mark_reviews(text, claims)
        _mark_lists(text, claims)
    return Passage(text, masked, claims, question, cut_off)


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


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
        if not _go_together(text, first, second):
            runs.append([])
        elif _CONJUNCTION.match(text, first.end):  # "Not A or C" and "A and C are wrong" deny both.
            plural = second.denied and second.rest.lstrip(")").startswith((" are", " do ", " don't", " can"))
            first.denied, second.denied = first.denied or plural, first.denied or second.denied
        runs[-1].append(second)
    for run in runs:
        offered = [claim for claim in run if not claim.denied]
        several = len({claim.option for claim in offered}) > 1
        for claim in offered:
            claim.listed = several


def _go_together(text: str, first: Claim, second: Claim) -> bool:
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
