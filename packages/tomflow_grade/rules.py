"""The rules that tell which of the answers named in a reply is the one that it gives."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from tomflow_grade.claims import Claim, Passage, denies
from tomflow_grade.clauses import Topic
from tomflow_grade.mentions import OTHER
from tomflow_grade.text import HEDGE, before, declared_spans


def decide(reply: Passage) -> int | None:
    """An option's index, OTHER if the reply gives something else or will not choose, and None if it says nothing.

    The first rule that applies decides.
    """
    reply = _after_second_thoughts(reply)
    for rule in (
        _declared,  # "The answer is B", <answer>B</answer>, {"answer": "B"}
        _closing_line,  # A last line that is only "B. the basket"
        _approved,  # "B is correct", "The best fit is B"
        _opening,  # "B, because ...", unless a review of the options begins so
        _abstention,  # "None of the options fits", "I cannot tell"
        _stated,  # "She will look in the basket, because she did not see it moved to the drawer."
    ):
        if (answer := rule(reply)) is not None:
            return answer
    return None


_RETRACTION = re.compile(
    r"\b(?:wait(?=[,.!\u2014]| -| no)|on second thoughts?|correction:|scratch that|I mean|no, actually)", re.IGNORECASE
)
_LAST_WORD = re.compile(r"\b(?:wait|actually|so|therefore),? ([^.\n]{1,60})", re.IGNORECASE)


def _after_second_thoughts(reply: Passage) -> Passage:
    """What came before "Wait, no" is withdrawn if another answer follows, and all is if the reply ends by giving up."""
    if reply.claims and any(map(_abstains, _LAST_WORD.findall(reply.masked, reply.claims[-1].end))):
        return replace(reply, claims=[])
    turn = max((match.start() for match in _RETRACTION.finditer(reply.masked)), default=len(reply.text))
    later = [claim for claim in reply.claims if claim.start > turn]
    if any(reply.opens(claim, claim.clause.start) or (claim.asserted and reply.fits(claim)) for claim in later):
        return replace(reply, claims=later)
    return reply


_NO_ANSWER = re.compile(r"\W{0,3}(?:none|neither|unknown|unclear|uncertain|undetermined|cannot|无法)", re.IGNORECASE)
_TAG_OR_FIELD = re.compile(r"""(?:<answer>|["'] ?: ?["']?)$""", re.IGNORECASE)


def _declared(reply: Passage) -> int | None:
    starts = [claim.start for claim in reply.claims]
    for start, end in declared_spans(reply.text):
        claims, cue = reply.claims[bisect_left(starts, start) : bisect_left(starts, end)], before(reply.text, start)
        # A sum may box any number on its way.
        if claims and (claims[0].reviewed or (claims[0].option == OTHER and cue.endswith("{"))):
            continue
        if claims and reply.opens(claims[0], start, end):
            return claims[0].answer
        if _NO_ANSWER.match(reply.masked, start):
            return OTHER
        # A tag or a heading may hold a whole sentence: "Answer: She will look in the basket."
        tagged = _TAG_OR_FIELD.search(cue)
        if tagged or cue.rstrip().endswith(":"):
            said = reply.masked[start:end] if tagged else reply.masked[start:end].partition("\n")[0]
            stated = [claim for claim in claims if claim.asserted and claim.start < start + len(said)]
            if stated and not _abstains(said):
                return _likeliest(reply, stated)
            if tagged:
                return OTHER
    return None


_WORD = re.compile(r"\w+")


def _closing_line(reply: Passage) -> int | None:
    if reply.cut_off or not reply.claims or (last := reply.claims[-1]).reviewed:
        return None
    if not reply.fills_line(last) or _WORD.search(reply.text, last.end):
        return None
    # A blank line sets a choice apart from a list of the options above it.
    return last.option if last.by_letter and "\n\n" in before(reply.text, last.start) else last.answer


_APPROVAL = re.compile(
    r"\b(?:correct|right|best|closest|nearest|likely|appropriate|accurate|plausible|suitable) (?:\w{1,12} )?"
    r"(?:answer|option|choice|fit|match)\b|\b(?:answer|option|choice) (?:\w{1,12} ){0,2}(?:closest|best|matches)\b"
    r"|(?:\bis|\bseems|'s|[-\u2013\u2014:.(]) ?(?:also |the )?(?:correct|right|best|answer)\b"
    r"(?! (?!because|since|as\b)\w)"
    r"|\b(?:fits|(?:closest|best) is)\b|[✓✔✅]|正确|è (?:quella )?(?:corrett|giust)",
    re.IGNORECASE,
)


def _approved(reply: Passage) -> int | None:
    approved = []
    for claim in reply.claims:
        if claim.asserted and (claim.option != OTHER or claim.by_letter):
            # In a review, the whole line is about the option that heads it.
            rest = reply.masked[claim.end : claim.end + 300].partition("\n")[0] if claim.reviewed else claim.rest
            said = "\0".join([claim.lead, rest.partition("\0")[0]])
            if (praise := _APPROVAL.search(said)) and not denies(before(said, praise.end())):
                approved.append(claim)
    return _only(approved) if approved else None


_REMARK = re.compile(r"\)? ?(?:[-\u2013\u2014:] |\n.{0,4}\n?$)")


def _opening(reply: Passage) -> int | None:
    if not reply.claims or (first := reply.claims[0]).reviewed or not reply.opens(first, 0):
        return None
    # A review that was cut off may have only its first entry: "A. the drawer - this is where".
    begins_review = reply.cut_off and first.by_letter and first.option == 0 and _REMARK.match(reply.text, first.end)
    return None if begins_review else first.answer


_NO_OPTION = re.compile(
    r"\b(?:(?:none|neither) of (?:the|these|those|them)\b(?! other)(?: \w{1,12})? ?"
    r"(?:options|choices|answers|above|fits?|is|are|appl(?:y|ies)|match(?:es)?)\b"
    r"|(?:(?:no|neither) (?:option|choice)|nothing (?:\w{1,12} )?(?:fits|matches)|not an option|not listed)\b"
    r"|not (?:\w{1,12} )?(?:in|among|one of) the (?:\w{1,12} )?(?:options|choices)"
    r"|all (?:of )?(?:the |these )?(?:options|choices|answers) are (?:wrong|incorrect)"
    r"|(?:story|text|passage|context) does(?: not|n't) (?:say|tell us|specify|state)(?! (?!wh|if|how|so\b|enough)\w)"
    r"|nessuna delle)|选项中没有|没有正确|都不(?:对|正确)",
    re.IGNORECASE,
)


def _abstention(reply: Passage) -> int | None:
    """A doubt is settled by a conclusion that follows it."""
    concluded = [c.end for c in reply.claims if c.asserted and c.clause.concludes and (c.by_letter or reply.fits(c))]
    return OTHER if _abstains(reply.masked[max(concluded, default=0) :]) else None


def _abstains(text: str) -> bool:
    return bool(HEDGE.search(text) or _NO_OPTION.search(text))


_STEP = re.compile(r"\b(?:then|next|later|after that|at first|initially|step [0-9])\b", re.IGNORECASE)
_NEWS = re.compile(r"\b(?:moved|now|really|actually)\b", re.IGNORECASE)
_IGNORANCE = re.compile(r"(?:\bnot|n't|\bnever) (?:know|see|saw|notice|witness|aware)|\b(?:unaware|no idea|missed)\b")


def _stated(reply: Passage) -> int | None:
    claims = [claim for claim in reply.claims if not (claim.denied or claim.clause.supposed or claim.reviewed)]
    if reply.cut_off:
        # What is named on the way to an answer need not be the answer.
        step = max((match.start() for match in _STEP.finditer(reply.masked)), default=-1)
        claims = [c for c in claims if (not c.clause.sentence or c.clause.concludes) and c.clause.start > step]
        claims = [c for c in claims if reply.fits(c) or (c.by_letter and c.clause.concludes)]
    if reply.question and reply.asked == Topic.MIND and _IGNORANCE.search(reply.masked):
        # "It is now in the drawer, but she does not know that" is not yet an answer.
        claims = [c for c in claims if c.by_letter or reply.fits(c) or not _NEWS.search(c.lead)]
    main = [c for c in claims if not c.clause.aside or (c.clause.concedes and reply.question and reply.fits(c))]
    # Without a main clause, only a belief counts: "She looks where she left it, as she thinks that it is in the box."
    claims = main or [claim for claim in claims if claim.topic == reply.asked == Topic.MIND]
    return _likeliest(reply, claims) if claims else None


def _likeliest(reply: Passage, claims: list[Claim]) -> int:
    """Several statements are narrowed down, by one preference after another, until they agree."""
    if len(claims) == 1:
        return claims[0].answer
    wording = _stems(reply.question)
    preferences: tuple[Callable[[Claim], int], ...] = (
        lambda claim: claim.by_letter,
        lambda claim: not _of_someone_else(claim, reply.question),
        lambda claim: reply.fits(claim) or reply.fills_sentence(claim),
        lambda claim: not claim.clause.aside,
        lambda claim: claim.topic not in (Topic.EVENT, Topic.PAST),
        lambda claim: claim.topic == Topic.EVENT and reply.asked == Topic.PRESENT,
        lambda claim: claim.clause.concludes and claim.clause.sentence + 1,  # The last conclusion
        lambda claim: claim.by_letter and not claim.clause.sentence and claim.lead.endswith(("is ", "is (")),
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


_SUBJECT = re.compile(r"\b(?!(?:He|She|They|It)\b)([A-Z][a-z]{1,20}) (?:will|would|thinks|believes|expects|knows)\b")
_NOT_TELLING = frozenset({"the", "a", "in", "to", "will", "would"})


def _of_someone_else(claim: Claim, question: str) -> bool:
    """Only where the question names someone, since "she" may be anyone."""
    subject = _SUBJECT.search(claim.lead)
    return bool(subject and subject[1] not in question and question[1:] != question[1:].lower())


def _stems(text: str) -> set[str]:
    return {word[:5].removesuffix("s") for word in _WORD.findall(text) if word.islower()} - _NOT_TELLING
