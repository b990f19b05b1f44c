"""A reply cut into clauses, each with the part that it plays: a statement, a reason, a condition or a conclusion."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from tomflow_grade.text import NOT_IN_A_WORD

_NAME = "(?-i:[A-Z][a-z]{1,20})"
_JOINTS = {
    "stop": r"""\n|[。!?]|\.(?=["')\]]{0,3}(?:\s|$))""",
    "comma": r"[,;\u2014]|:(?![0-9])| [-\u2013] |(?<![(\0])\)"
    rf"|(?<=\0) (?=(?:he|she|they|{_NAME}) (?:will|would)\b)",
    "concession": r"\b(?:although|though|while|whereas|anche se|sebbene|bench[ée]|mentre)\b|虽然|尽管",
    "reason": r"\b(?:because|since|despite|given that|assuming|due to|after|before|when|until|once|unaware|without"
    r"|(?:even|see|check|asks?|know|wonders?|as) if|if (?:I|we) (?:had|have|must|were)|if asked|whether"
    rf"|as(?= (?:he|she|it|they|that|this|there|no|{_NAME})\b)|(?:(?<=, )as|(?-i:As))(?! well| a result)"
    rf"|(?<=, )for(?= (?:he|she|they|that|{_NAME})\b)"
    r"|perch[ée]|poich[ée]|siccome|(?:dato|visto) che|quando)\b|因为|由于",
    "condition": r"\b(?:if|unless|suppose|supposing|provided that|depending on|otherwise|(?-i:Had)|se)\b"
    r"|如果|假如|除非",
    "conclusion": r"\b(?:so(?! that| far)|therefore|thus|hence|consequently|as a result|in (?:conclusion|summary|short)"
    r"|overall|(?:that|which) leaves|quindi|dunque|perciò|pertanto)\b|因此|所以|综上",
    "relative": r"\b(?:where|which|who|that|dove)\b|\((?=[\w']{1,20} )",
    "but": r"\b(?:but|however|yet|ma|però|bensì)\b|但是?|而是?",
    "and": r"\b(?:and|e)\b",
}
_JOINT = re.compile(
    f"{NOT_IN_A_WORD}(?:{'|'.join(f'(?P<{kind}>{words})' for kind, words in _JOINTS.items())})", re.IGNORECASE
)

_MIND = re.compile(
    r"\b(?<!\bI )(?<!\bwe )(?:think(?! about| through)|thought|believ|belief|expect|assum|suppos|imagin|remember|guess"
    r"|look(?!s like|(?:ing)? at)|search|checks|goes|heads|(?:her|his) mind|point of view|perspective|as far as"
    r"|(?:will|(?<!I)'ll|would|(?<!I)'d|going to) (?!(?:\w{1,12} )?(?:be|find|discover|reali[sz]e)\b)"
    r"|cerc[ah]|pens[ae]|cred[ei]|guarder|andrà)|认为|以为|相信|找|会去",
    re.IGNORECASE,
)
_NOW = re.compile(r"\b(?:now|currently|ora|adesso)\b|现在", re.IGNORECASE)
_EVENT = re.compile(
    r"\b(?:(?:mov|plac|relocat|stor|us)e[sd]|move|moving|puts?|hid(?:es?|den)?|left|leaves|took|takes|taken|went|saw|sees"
    r"|found|finds|transfer(?:s|red)|(?:switch|swapp|shift)ed|sposta\w{0,2}|mess[oa])\b|移|放",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|(?:initial|original|previous)ly|at (?:first|the (?:start|beginning)))\b", re.IGNORECASE
)


class Topic(Enum):
    MIND = "what someone thinks or will do"
    EVENT = "what happened"
    PAST = "how things were"
    PRESENT = "how things are"


@dataclass
class Clause:
    start: int
    end: int
    sentence: int
    aside: bool = False
    """A reason, a concession, a relative clause or a question."""
    concedes: bool = False
    supposed: bool = False
    """Part of a condition, of what hangs on one, or of a question."""
    concludes: bool = False


def topic(text: str) -> Topic:
    for pattern, found in ((_MIND, Topic.MIND), (_NOW, Topic.PRESENT), (_EVENT, Topic.EVENT), (_PAST, Topic.PAST)):
        if pattern.search(text):
            return found
    return Topic.PRESENT


@lru_cache(maxsize=4096)
def topic_asked(question: str) -> Topic:
    """That of its last sentence. A question that is not known is taken to be about someone's mind."""
    return topic(question[: question.rfind("?") + 1 or None].rpartition(". ")[2]) if question else Topic.MIND


def clauses(masked: str, ends: Container[int]) -> list[Clause]:
    """`masked` has null characters in the place of the options, whose own words must not cut it.

    `ends` are the places where a named answer ends.
    """
    return [clause for sentence in _sentences(masked, ends) for clause in sentence]


def _sentences(masked: str, ends: Container[int]) -> Iterator[list[Clause]]:
    sentence, previous = [Clause(0, len(masked), 0)], None
    for joint in _JOINT.finditer(masked):
        last, kind = sentence[-1], joint.lastgroup
        # "The place where she looks is the box" is one statement. "The box where she left it" ends at "box".
        if kind == "relative" and _end_of_word(masked, joint.start()) not in ends:
            continue
        last.end = joint.start()
        following = Clause(joint.end(), len(masked), last.sentence + (kind == "stop"))
        if kind == "stop":
            for clause in sentence:
                if joint[0] == "?":
                    clause.supposed = clause.aside = True
            yield sentence
            sentence = [following]
            continue
        if kind == "condition" and not last.aside:
            # In "B, if she saw it" the condition reaches back over the comma.
            after_comma = previous == "comma" and len(sentence) > 1 and last.end - last.start < 2
            sentence[-2 if after_comma else -1].supposed = True
        if last.aside and (kind == "and" or (kind == "comma" and last.end - last.start < 2)):
            following.aside, following.concedes = True, last.concedes
        else:
            following.aside, following.concedes = kind in ("reason", "concession", "relative"), kind == "concession"
        following.supposed = kind == "condition" or (last.supposed and kind != "but" and joint[0] != ";")
        following.concludes = kind == "conclusion" or last.concludes
        sentence.append(following)
        previous = kind
    yield sentence


def _end_of_word(text: str, at: int) -> int:
    gap = text[max(0, at - 3) : at]
    return at - len(gap) + len(gap.rstrip(" ,)"))
