"""Whether a short free answer gives the gold. It is read as a choice between the gold and whatever else it names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase

from tomflow_grade.choices import read_choice
from tomflow_grade.matching import matches, words
from tomflow_grade.mentions import OTHER, bare, core, mentions, options_of, readable
from tomflow_grade.rivals import with_rivals
from tomflow_grade.rules import decide
from tomflow_grade.statements import passage
from tomflow_grade.yes_no import read_yes_no

_WRITTEN_OPTION = re.compile(r"(?<!\S)[(\[]?([A-Za-z])[).\]:] ")
_GOLD_LETTER = re.compile(r"[(\[]?([a-z])(?:[)\]]?$|[).\]:] )")
_SENTENCE = re.compile(r"[^.!?\n。]+")
_AND = re.compile(r",? and |, ")


def read_short(reply: str, golds: Sequence[str], *, question: str, context: str, cut_off: bool = False) -> bool | None:
    """True if the reply gives one of the golds, False if something else, None if it was cut off before an answer."""
    text, wanted = readable(reply), [bare(readable(gold)) for gold in golds]
    if any(sorted(_AND.split(bare(text))) == sorted(_AND.split(gold)) for gold in wanted):
        return True
    given: bool | None
    if choice := _as_choice(wanted, question):
        options, right = choice
        chosen = read_choice(reply, options, lettered=True, cut_off=cut_off, question=question)
        given = None if chosen is None else chosen in right
    elif set(wanted) <= {"yes", "true"} or set(wanted) <= {"no", "false"}:
        said = read_yes_no(reply, cut_off=cut_off)
        given = None if said is None else ("yes" if said else "no") in wanted or str(said).lower() in wanted
    else:
        given = _gives_gold(_without_story(text, context), wanted, question, context, cut_off)
    return given if cut_off else bool(given)


def _as_choice(golds: list[str], question: str) -> tuple[Sequence[str], set[int]] | None:
    """The options and the right ones, if the question lists options or the gold is a letter."""
    if options := _written_options(question):
        letters = {ascii_lowercase.index(label[1]) for gold in golds if (label := _GOLD_LETTER.match(gold))}
        right = letters or {n for n, option in enumerate(options) for gold in golds if matches(option, gold)}
        return (options, right) if right else None
    names = {gold.strip("()[]") for gold in golds}
    if names and names <= set(ascii_lowercase):
        return list(ascii_lowercase), {ascii_lowercase.index(name) for name in names}
    return None


def _written_options(question: str) -> list[str]:
    labels: list[re.Match[str]] = []
    for label in _WRITTEN_OPTION.finditer(question):
        if ascii_lowercase.index(label[1].lower()) == len(labels):
            labels.append(label)
    ends = [label.start() for label in labels[1:]] + [len(question)]
    texts = [question[label.end() : end].strip().partition("\n")[0] for label, end in zip(labels, ends, strict=False)]
    return [text.removesuffix(" or").rstrip(",;?") for text in texts] if len(texts) > 1 else []


def _without_story(text: str, context: str) -> str:
    """Retelling the story answers nothing, though one sentence of it may be the answer."""
    if len(said := {sentence.strip().lower() for sentence in _SENTENCE.findall(text)} - {""}) < 2:
        return text
    copied = said & {sentence.strip().lower() for sentence in _SENTENCE.findall(readable(context))}
    return text if len(copied) < 2 else _SENTENCE.sub(lambda s: "" if s[0].strip().lower() in copied else s[0], text)


def _gives_gold(text: str, golds: list[str], question: str, context: str, cut_off: bool) -> bool | None:
    if core(bare(text)) in map(core, golds):
        return True
    spellings = options_of(tuple(dict.fromkeys(_spellings(golds, question))), alike=True)
    found = mentions(text, spellings, lettered=False)
    if not (gold := [mention for mention in found if mention.option != OTHER]) and not cut_off:
        return False
    named = with_rivals(text, gold, question, context)
    numbers = [mention for mention in found if mention.option == OTHER]
    reply = passage(text, sorted(named + numbers), question, cut_off)
    # "She looks for the key in the box" names no rival to the box.
    with_gold = {each.clause.start for each in reply.statements if each.option != OTHER and not each.denied}
    kept = [each for each in reply.statements if each.option != OTHER or each.clause.start not in with_gold]
    given = decide(replace(reply, statements=kept))
    return None if given is None else given != OTHER


def _spellings(golds: list[str], question: str) -> Iterator[str]:
    """Each gold, in the singular and the plural. Asked "How many coins?", "5" is as good as "5 coins"."""
    for gold in golds:
        yield gold
        if gold[-3:].isalpha() and gold.isascii() and not gold.endswith("ss"):
            yield gold.removesuffix("s") if gold.endswith("s") else f"{gold}s"
        number, _, unit = gold.partition(" ")
        if unit and number[-1:].isdigit() and set(words(unit)) <= set(words(question)):
            yield number
