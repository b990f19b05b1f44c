"""The rules that tell which of the answers named in a reply is the one that it gives.

A rule returns an option's index, OTHER if the reply gives something else or will not choose, and None to pass.
"""

from collections.abc import Callable
from dataclasses import replace

from tomflow_grade.clauses import Topic
from tomflow_grade.declarations import declarations
from tomflow_grade.mentions import OTHER
from tomflow_grade.phrases import APPROVAL, IGNORANCE, NEWS, NO_ANSWER, RETRACTION, abstains
from tomflow_grade.statements import Passage, Statement, denies
from tomflow_grade.text import before

_NEXT_BEST = {Topic.MIND: Topic.PRESENT, Topic.PRESENT: Topic.EVENT, Topic.PAST: Topic.EVENT, Topic.EVENT: Topic.PAST}


def decide(reply: Passage) -> int | None:
    """The first rule that does not pass decides."""
    reply = _after_second_thoughts(reply)
    for rule in (_declared, _closing_line, _approved, _opening, _abstention, _stated):
        if (answer := rule(reply)) is not None:
            return answer
    return None


def _after_second_thoughts(reply: Passage) -> Passage:
    """What came before "Wait, no" is withdrawn if another answer follows, or a doubt."""
    turn = max((match.start() for match in RETRACTION.finditer(reply.masked)), default=len(reply.text))
    later = reply.between(turn, len(reply.text))
    answers = any(reply.opens(each, each.clause.start) or (each.asserted and reply.fits(each)) for each in later)
    return replace(reply, statements=later) if answers or abstains(reply.masked[turn:]) else reply


def _declared(reply: Passage) -> int | None:
    """1. The answer is declared: "The answer is B", <answer>B</answer>, "Answer: She will look in the basket"."""
    for start, end, form in declarations(reply.text):
        named = reply.between(start, end)
        if named and (named[0].reviewed or (form == "box" and named[0].option == OTHER)):
            continue  # A review may follow "Answer:", and a sum may box any number on its way.
        if named and reply.opens(named[0], start, end):
            return named[0].answer
        if NO_ANSWER.match(reply.masked, start):
            return OTHER
        said = {"tag": (whole := reply.masked[start:end]), "heading": whole.partition("\n")[0]}.get(form, "")
        if (stated := [each for each in reply.between(start, start + len(said)) if each.asserted]) and not abstains(
            said
        ):
            return _nearest(reply, stated)
        if form == "tag":
            return OTHER
    return None


def _closing_line(reply: Passage) -> int | None:
    """2. The last line is only a choice: "B. the basket"."""
    if reply.cut_off or not reply.statements or (last := reply.statements[-1]).reviewed or not reply.closes(last):
        return None
    # A blank line sets a choice apart from a list of the options above it.
    return last.option if last.by_letter and "\n\n" in before(reply.text, last.start) else last.answer


def _approved(reply: Passage) -> int | None:
    """3. An option is called right: "B is correct", "The best fit is B"."""
    approved = []
    for each in reply.statements:
        if each.asserted and (each.option != OTHER or each.by_letter):
            praise = APPROVAL.search(said := reply.about(each))
            approved += [each] if praise and not denies(before(said, praise.end())) else []
    return _agreed(approved) if approved else None


def _opening(reply: Passage) -> int | None:
    """4. The reply opens with a choice, and not with a review of the options: "B, because she was out"."""
    if not reply.statements or (first := reply.statements[0]).reviewed or not reply.opens(first, 0):
        return None
    return first.answer


def _abstention(reply: Passage) -> int | None:
    """5. It says that it cannot tell, or that no option fits, and draws no conclusion after that."""
    concluded = [each.end for each in reply.statements if each.asserted and reply.concludes(each)]
    return OTHER if abstains(reply.masked[max(concluded, default=0) :]) else None


def _stated(reply: Passage) -> int | None:
    """6. A main clause states it: "She will look in the basket, because she did not see it moved to the drawer"."""
    named = [each for each in reply.statements if not (each.denied or each.reviewed)]
    if reply.cut_off:  # What is named on the way to an answer need not be the answer.
        named = [each for each in named if reply.concludes(each) or (not each.clause.sentence and reply.fits(each))]
    if reply.question and reply.asked == Topic.MIND and IGNORANCE.search(reply.masked):
        # "It is now in the drawer, but she does not know that" is not yet an answer.
        named = [each for each in named if each.by_letter or reply.fits(each) or not NEWS.search(each.lead)]
    facts = [each for each in named if not each.clause.supposed]
    main = [f for f in facts if not f.clause.aside or (f.clause.concedes and reply.question and reply.fits(f))]
    # Failing that, a belief that is given as a reason counts, or what follows from the question's own "if".
    main = main or [each for each in facts if each.topic == reply.asked == Topic.MIND]
    main = main or [each for each in named if reply.asked_if and not each.clause.aside]
    return _nearest(reply, main) if main else None


def _nearest(reply: Passage, statements: list[Statement]) -> int:
    """Statements that disagree are narrowed down to those that are nearest to the question."""
    preferences: tuple[Callable[[Statement], int], ...] = (
        lambda each: each.by_letter,
        lambda each: not reply.of_someone_else(each),
        lambda each: reply.fits(each) or reply.fills_sentence(each),
        lambda each: each.topic == _NEXT_BEST[reply.asked],
        lambda each: each.clause.concludes and each.clause.sentence + 1,  # The last conclusion
        lambda each: each.by_letter and not (each.clause.sentence or each.rest.strip(") ")),  # "She goes to (B)."
    )
    for preference in preferences:
        if _agreed(statements) == OTHER:
            best = max(map(preference, statements))
            statements = [each for each in statements if preference(each) == best]
    return _agreed(statements)


def _agreed(statements: list[Statement]) -> int:
    answers = {each.answer for each in statements}
    return answers.pop() if len(answers) == 1 else OTHER
