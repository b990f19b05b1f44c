"""The rules that tell which of the answers named in a reply is the one that it gives. The first that applies decides."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

from tomflow_grade.claims import Claim, Passage, is_denied
from tomflow_grade.clauses import Topic
from tomflow_grade.mentions import OTHER
from tomflow_grade.text import HEDGE, before, declared_spans


def decide(reply: Passage) -> int | None:
    """An option's index, OTHER if the reply gives something else or will not choose, and None if it says nothing."""
    reply = _after_second_thoughts(reply)
    for rule in (
        _declared,  # "The answer is B", <answer>B</answer>, {"answer": "B"}
        _closing_line,  # A last line that is only "B. the basket"
        _approved,  # "B is correct", "The best fit is B"
        _opening,  # "B, because ...", unless a review of the options begins so
        _abstention,  # "None of the options", "I cannot tell"
        _stated,  # "She will look in the basket, because she did not see it moved to the drawer."
    ):
        if (answer := rule(reply)) is not None:
            return answer
    return None


_NO_OPTION = re.compile(
    r"\b(?:none|neither) of (?:the|these|those|them)\b(?! other)(?: \w{1,12})? ?(?:options|choices|answers|above|fits?|is|are)\b"
    r"|\b(?:no|neither) (?:option|choice)\b|\bnot (?:an option|listed|(?:\w{1,12} )?(?:in|among|one of) the (?:\w{1,12} )?"
    r"(?:options|choices))|\b(?:story|text|passage|context) does(?: not|n't) (?:say|tell us|specify|state)(?! (?!wh|if|how|so\b|enough)\w)"
    r"|选项中没有|没有正确|都不(?:对|正确)|\bnessuna delle",
    re.IGNORECASE,
)
_NO_ANSWER = re.compile(r"\W{0,3}(?:none|neither|unknown|unclear|uncertain|undetermined|cannot|无法)", re.IGNORECASE)
_RETRACTION = re.compile(r"\b(?:wait(?=[,.!\u2014]| -| no)|on second thoughts?|correction:|scratch that|I mean|no, actually)", re.I)
_APPROVAL = re.compile(
    r"\b(?:correct|right|best|closest|nearest|likely|appropriate|accurate|plausible|suitable) (?:\w{1,12} )?"
    r"(?:answer|option|choice|fit|match)\b|\b(?:answer|option|choice) (?:\w{1,12} ){0,2}(?:closest|best|matches)\b"
    r"|(?:\bis|\bseems|'s|[-\u2013\u2014:.(]) ?(?:the )?(?:correct|right|best|answer)\b(?! (?!because|since|as\b)\w)"
    r"|\bfits\b|[✓✔✅]|正确|è (?:quella )?(?:corrett|giust)",
    re.IGNORECASE,
)
_NEWS = re.compile(r"\b(?:moved|now|really|actually)\b", re.IGNORECASE)
_IGNORANCE = re.compile(r"(?:\bnot|n't|\bnever) (?:know|see|saw|notice|witness|aware)|\b(?:unaware|no idea|missed)\b")
_WORD = re.compile(r"\w+")
_SUBJECT = re.compile(r"\b(?!(?:He|She|They|It|I)\b)([A-Z][a-z]{1,20})(?: \w{1,12})? (?:will|would|thinks|believes|expects)\b")


def _after_second_thoughts(reply: Passage) -> Passage:
    """What came before "Wait, no" is withdrawn, if another answer follows."""
    if not (turn := max((match.start() for match in _RETRACTION.finditer(reply.masked)), default=0)):
        return reply
    later = [claim for claim in reply.claims if claim.start > turn]
    if any(reply.opens(claim, claim.clause.start) or (claim.asserted and reply.fits(claim)) for claim in later):
        return replace(reply, claims=later)
    return reply


def _declared(reply: Passage) -> int | None:
    starts = [claim.start for claim in reply.claims]
    for start, end in declared_spans(reply.text):
        claims, cue = reply.claims[bisect_left(starts, start) : bisect_left(starts, end)], before(reply.text, start)
        # A sum may box any number on its way.
        if claims and (claims[0].reviewed or (claims[0].option == OTHER and cue.endswith("{"))):
            continue
        if claims and reply.opens(claims[0], start):
            return claims[0].answer
        if _NO_ANSWER.match(reply.masked, start):
            return OTHER
        # A heading or a tag may hold a whole sentence: "Answer: She will look in the basket."
        if claims and cue.rstrip().endswith((":", ">", '"')):
            line = reply.text[start:end].partition("\n")[0]
            stated = [claim for claim in claims if claim.asserted and claim.start < start + len(line)]
            if stated and not _abstains(reply.masked[start : start + len(line)]):
                return _likeliest(reply, stated)
    return None


def _closing_line(reply: Passage) -> int | None:
    if reply.cut_off or not reply.claims or (last := reply.claims[-1]).reviewed:
        return None
    if not reply.fills_line(last) or _WORD.search(reply.text, last.end):
        return None
    # A blank line sets a choice apart from a list of the options above it.
    return last.option if last.by_letter and "\n\n" in before(reply.text, last.start) else last.answer


def _approved(reply: Passage) -> int | None:
    approved = [
        claim
        for claim, said in _remarks(reply)
        if (praise := _APPROVAL.search(said)) and not is_denied(before(said, praise.end()))
    ]
    return _only(approved) if approved else None


def _remarks(reply: Passage) -> Iterator[tuple[Claim, str]]:
    """Each option that is put forward, and what is said of it: its clause, or in a review the rest of its line."""
    for claim in reply.claims:
        if claim.asserted and (claim.option != OTHER or claim.by_letter):
            line = reply.masked[claim.end : claim.end + 300].partition("\n")[0].partition("\0")[0]
            yield claim, f"{claim.lead}\0{line if claim.reviewed else claim.rest}"


def _opening(reply: Passage) -> int | None:
    if reply.claims and not (first := reply.claims[0]).reviewed and reply.opens(first, 0):
        return first.answer
    return None


def _abstention(reply: Passage) -> int | None:
    """A doubt is settled by a conclusion that follows it."""
    concluded = [c.end for c in reply.claims if c.asserted and c.clause.concludes and reply.fits(c)]
    return OTHER if _abstains(reply.masked[max(concluded, default=0) :]) else None


def _abstains(text: str) -> bool:
    return bool(HEDGE.search(text) or _NO_OPTION.search(text))


def _stated(reply: Passage) -> int | None:
    claims = [claim for claim in reply.claims if not (claim.denied or claim.clause.supposed or claim.reviewed)]
    if reply.cut_off:  # What is named on the way to an answer need not be the answer.
        claims = [c for c in claims if (c.clause.sentence == 0 or c.clause.concludes) and reply.fits(c)]
    if reply.question and reply.asked == Topic.MIND and _IGNORANCE.search(reply.masked):
        # "It is now in the drawer, but she does not know that" is not yet an answer.
        claims = [c for c in claims if c.by_letter or reply.fits(c) or not _NEWS.search(c.lead)]
    main = [c for c in claims if not c.clause.aside or (c.clause.concedes and reply.question and reply.fits(c))]
    # Without a main clause, only a belief counts: "She looks where she left it, as she thinks that it is in the box."
    claims = main or [claim for claim in claims if claim.topic == reply.asked == Topic.MIND]
    return _likeliest(reply, claims) if claims else None


def _likeliest(reply: Passage, claims: list[Claim]) -> int:
    """Several statements are narrowed down, by one preference after another, until they agree."""
    wording = _stems(reply.question)
    preferences: tuple[Callable[[Claim], int], ...] = (
        lambda claim: claim.by_letter,
        lambda claim: reply.fits(claim) and not _of_someone_else(claim, reply.question),
        lambda claim: not claim.clause.aside,
        lambda claim: claim.topic not in (Topic.EVENT, Topic.PAST) and not _of_someone_else(claim, reply.question),
        lambda claim: claim.clause.concludes and claim.clause.sentence + 1,
        lambda claim: claim.by_letter and claim.clause.sentence == 0 and claim.lead.endswith(("is ", "is (")),
        lambda claim: reply.fits(claim) and len(wording & _stems(claim.lead + claim.rest)),
    )
    for preference in preferences:
        if len({claim.answer for claim in claims}) > 1:
            ranks = [preference(claim) for claim in claims]
            best = max(ranks)
            claims = [claim for claim, rank in zip(claims, ranks, strict=True) if rank == best]
    return _only(claims)


def _only(claims: list[Claim]) -> int:
    answers = {claim.answer for claim in claims}
    return answers.pop() if len(answers) == 1 else OTHER


def _of_someone_else(claim: Claim, question: str) -> bool:
    return bool(question and (subject := _SUBJECT.search(claim.lead)) and subject[1] not in question)


def _stems(text: str) -> set[str]:
    return {word[:5].removesuffix("s") for word in _WORD.findall(text) if word.islower()} - {"the", "a", "in", "to"}
