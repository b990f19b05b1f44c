"""Reading who knows, out of a reply to "List everyone who knows". A reply that does not say gets None."""

import re
from collections.abc import Iterator, Sequence

from tomflow_grade.declarations import declarations
from tomflow_grade.phrases import HEDGE
from tomflow_grade.text import before, plain

_REASON = re.compile(r"\b(?:because|since|as(?! well)|when|after|before|until)\b[^,.;\n]*", re.IGNORECASE)
_DENIAL = r"\b(?:not|never|cannot|neither|unaware|except|excluding|no idea)\b|n't\b|:\s{0,9}no\b"
_CLAIM = r"\b(?:knows?|knew|aware|heard|(?:is|are|was|were) (?:there|present))\b|:\s{0,9}yes\b"
_ALL = (
    r"\b(?:everyone|everybody|all of them|all (?:of )?(?:the )?(?:characters|participants|speakers))\b"
    r"(?! (?:who|that)\b)"
)
_NOBODY = re.compile(r"\W{0,20}(?:nobody|no one|none)\b(?!.{0,300}\b(?:but|except|other than)\b)", re.IGNORECASE)
_ONLY = re.compile(r"\b(?:nobody|no one|none) (?:but|except|other than)\b", re.IGNORECASE)
_DOUBT = re.compile(
    rf"{_DENIAL}|\b(?:no|away|left|absent|gone|late|later|after|joined|arrived|missed|maybe|might|may|only)\b",
    re.IGNORECASE,
)
_FILLER = frozenset("and as well only just both the characters people answer is are it would be they i think".split())


def read_names(reply: str, names: Sequence[str]) -> set[str] | None:
    text = plain(reply)
    text = next((text[start:end].strip() for start, end, _ in declarations(text)), text)
    if _NOBODY.match(text):
        return set()
    # Where a reply has capitals, they tell Will from will.
    exact = not (text.islower() or text.isupper())
    spelled = {name if exact else name.lower(): name for name in names}
    name = rf"\b(?:{'|'.join(map(re.escape, sorted(spelled, key=len, reverse=True)))})\b(?!'s)"
    text = _without_glosses(_ONLY.sub("only", text if exact else text.lower()), name)
    claims = list(_claims(_REASON.sub("", text), name))
    knowing = {who for who, knows in claims if knows}
    ignorant = {who for who, knows in claims if not knows}
    if not knowing or knowing & ignorant or HEDGE.search(text):
        return None
    return {spelled[who] for who in (spelled if "" in knowing else knowing) if who not in ignorant}


def read_knows(reply: str, name: str) -> bool | None:
    """For a reply to "Does NAME know?" that is one sentence saying so, without a yes or no."""
    said = re.fullmatch(
        rf"{re.escape(name)} (?:(knows|is aware)|does not know|doesn't know|is unaware|is not aware)"
        r"(?: (?:about|of))?(?: (?:it|this|that|the))?(?: (?:precise|correct|answer|information)){0,9}\.?",
        plain(reply),
    )
    return bool(said[1]) if said else None


def _without_glosses(text: str, name: str) -> str:
    """In a list, "2. Bob - he was listening" names Bob, unless the gloss casts doubt on him."""
    entry = rf"(?m)^(?:[-\u2022]|\d{{1,3}}[.)])? ?({name}) ?(?:[\u2013\u2014:(]|- )(.*)"
    return re.sub(entry, lambda line: line[0] if _DOUBT.search(line[2]) or re.search(name, line[2]) else line[1], text)


def _claims(text: str, name: str) -> Iterator[tuple[str, bool]]:
    """Each person of whom it is said that they know, or that they do not. Everyone is the empty name."""
    token = re.compile(rf"(?P<name>{name})|(?i:(?P<all>{_ALL})|(?P<denial>{_DENIAL})|(?P<claim>{_CLAIM}))")
    breaks = rf"(?<!\d)[.;!?]|\n|(?i:\b(?:but|while|whereas|however)\b|(?=\bex(?:cept|cluding)\b))|(?=\bnot {name})"
    heading: bool | None = None
    for clause in re.split(breaks, re.sub(rf"(?i)({_ALL}) but\b", r"\1 except", text)):
        # A line such as "Do not know:" holds for the bare names below it.
        lead, subjects, decided = None, list[str](), False
        for match in token.finditer(clause):
            if match["name"] or match["all"]:
                # After "Ann knows", a name starts a new claim only behind a comma or "and".
                if subjects or not decided or re.search(r"(?:,|\band) $", before(clause, match.start())):
                    subjects.append(match["name"] or "")
            elif subjects and lead is None:
                yield from ((who, bool(match["claim"])) for who in subjects)
                subjects, decided = [], True
            elif not decided and not subjects:
                lead = bool(match["claim"]) and lead is not False
        if subjects and not decided:
            if lead is not None:
                yield from ((who, lead) for who in subjects)
            elif set(re.findall(r"[^\W\d]+", token.sub("", clause).lower())) <= _FILLER:
                yield from ((who, heading is not False) for who in subjects)
        elif clause.rstrip().endswith(":"):
            heading = lead
