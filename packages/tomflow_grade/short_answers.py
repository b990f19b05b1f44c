"""Whether a short free answer gives the gold. It is read as a choice between the gold and whatever else it names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase

from tomflow_grade.choices import read_choice
from tomflow_grade.claims import passage
from tomflow_grade.matching import words
from tomflow_grade.mentions import OTHER, Mention, bare, mentions, options_of, readable
from tomflow_grade.rules import decide
from tomflow_grade.text import before

_WRITTEN_OPTION = re.compile(r"(?<!\S)[(\[]?([A-Za-z])[).\]:] ")
_GOLD_LETTER = re.compile(r"[(\[]?([A-Za-z])(?:[).\]:]{0,2}$|[).\]:] )")
_SENTENCE = re.compile(r"[^.!?\n。]+")
_WORD = re.compile(r"[^\W\d]+")
_NO_ANSWERS = frozenset(
    """a an the this that these those his her its their my your our i you he she it we they him them there here
    is are was were be been has have had do does did will would can could may might must should s t ll d not no yes
    in on at to of for from with by into inside under over and or nor but so because since as if then than though although
    when where which who what while after before until instead rather either neither both also too still just only again
    first now well sure ok okay hmm right correct maybe perhaps however therefore thus hence indeed course according
    answer question story text context passage scenario information fact reason reasoning explanation step
    nothing else end beginning start time moment move same last original final""".split()
)
_DETERMINER = re.compile(r"\b(?:the|an?|his|her|their|some)(?: (?:same|last|original|first))? $|'s $", re.IGNORECASE)
_ITEM_START = re.compile(r"(?:^|[\n,;/&:]|\b(?:and|or))[-\u2022\"'\[ ]{0,3}(?:[0-9][.)] )?$", re.IGNORECASE)
_ITEM_END = re.compile(r"[\"'\] ]{0,2}(?:$|[\n,;/&.?]|(?:and|or)\b)", re.IGNORECASE)
_BEFORE_OR = re.compile(r" ?(?:/|or\b)", re.IGNORECASE)
_SETS_THE_SCENE = re.compile(r", (?!(?:but|because|since|as|although|though|where|which|not|and|or|the|in)\b)\w{1,20} \w")


def read_short(reply: str, golds: Sequence[str], *, question: str, context: str, cut_off: bool = False) -> bool | None:
    """True if the reply gives one of the golds, False if something else, None if it was cut off before an answer."""
    text = readable(reply)
    if any(bare(text) == bare(readable(gold)) for gold in golds):
        return True
    options, right, lettered = _as_choice(golds, question)
    if right:
        chosen = read_choice(reply, options, lettered=lettered, cut_off=cut_off, question=question)
        given = None if chosen is None else chosen in right
    else:
        given = _gives_gold(_without_story(text, context), golds, question, context, cut_off)
    return given if cut_off else bool(given)


def _as_choice(golds: Sequence[str], question: str) -> tuple[list[str], set[int], bool]:
    """The options, the right ones and whether they have letters, if the question is a choice after all."""
    if options := _written_options(question):
        texts = [bare(readable(option)) for option in options]
        letters = {ord(label[1].upper()) - ord("A") for gold in golds if (label := _GOLD_LETTER.match(gold.strip()))}
        if right := letters or {n for n, text in enumerate(texts) for gold in golds if words(gold) == words(text)}:
            return options, right, True
    said = {bare(readable(gold)).strip("()[]") for gold in golds}
    for options in (["yes", "no"], ["true", "false"], list(ascii_uppercase.lower())):
        if said and said <= set(options):
            return options, {options.index(gold) for gold in said}, len(options) > 2
    return [], set(), False


def _written_options(question: str) -> list[str]:
    labels: list[re.Match[str]] = []
    for label in _WRITTEN_OPTION.finditer(question):
        if ord(label[1].upper()) - ord("A") == len(labels):
            labels.append(label)
    ends = [label.start() for label in labels[1:]] + [len(question)]
    texts = [question[label.end() : end].strip().partition("\n")[0] for label, end in zip(labels, ends, strict=False)]
    return [text.removesuffix(" or").rstrip(",;?") for text in texts] if len(texts) > 1 else []


def _without_story(text: str, context: str) -> str:
    """Retelling the story answers nothing, though one sentence of it may be the answer."""
    if len(_SENTENCE.findall(text)) < 2:
        return text
    story = {sentence.strip().lower() for sentence in _SENTENCE.findall(readable(context))}
    if len(story.intersection(sentence.strip().lower() for sentence in _SENTENCE.findall(text)) - {""}) < 2:
        return text
    return _SENTENCE.sub(lambda sentence: "" if sentence[0].strip().lower() in story else sentence[0], text)


def _gives_gold(text: str, golds: Sequence[str], question: str, context: str, cut_off: bool) -> bool | None:
    found = [
        mention._replace(option=0) if mention.option != OTHER else mention
        for gold in golds
        for mention in mentions(text, options_of((gold,)), lettered=False)
    ]
    named = [mention for mention in found if mention.option != OTHER]
    taken = {at for mention in named for at in range(mention.start, mention.end)}
    others = [mention for mention in found if mention.start not in taken]
    rivals = _rivals(text, taken, golds, question)
    reply = passage(text, sorted({*named, *others, *rivals}), question, cut_off)
    # "She looks for the key in the box" names no rival to the box.
    with_gold = {id(claim.clause) for claim in reply.claims if claim.option != OTHER and not claim.denied}
    claims = [claim for claim in reply.claims if claim.option != OTHER or id(claim.clause) not in with_gold]
    given = decide(replace(reply, claims=claims))
    return None if given is None else given != OTHER


def _rivals(text: str, taken: set[int], golds: Sequence[str], question: str) -> Iterator[Mention]:
    """What else could be an answer: a thing with its article, an entry of a list and, if the gold is one, a name."""
    asked = set(words(question))
    if any(set(words(gold)) - _NO_ANSWERS <= asked for gold in golds):
        # A question that offers the gold offers its rivals too: "in the box or in the bag?"
        asked = set(words(question.partition(" or ")[0])[:-2]) if " or " in question else asked
    wants_name = question.lower().startswith("who")
    for start, end in _phrases(text, taken):
        lead, phrase = before(text, start), text[start:end]
        entry = _BEFORE_OR.match(text, end) or (_ITEM_START.search(lead) and _ITEM_END.match(text, end) and phrase.count(" ") < 2)
        thing = _DETERMINER.search(lead) and not _SETS_THE_SCENE.match(text, end)
        if phrase.partition(" ")[0].lower() in asked and not (entry and wants_name):
            continue
        if end + 1 not in taken and (entry or thing or (wants_name and phrase[0].isupper())):
            yield Mention(start, end if entry or not wants_name else start + len(phrase.partition(" ")[0]), OTHER)


def _phrases(text: str, taken: set[int]) -> list[tuple[int, int]]:
    """The runs of words that carry meaning."""
    runs: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        if word.start() in taken or word[0].lower() in _NO_ANSWERS or word[0].endswith("ly"):
            continue
        joins = runs and text[runs[-1][1] : word.start()] == " " and not word[0].endswith(("ed", "s"))
        runs.append((runs.pop()[0] if joins else word.start(), word.end()))
    return runs
