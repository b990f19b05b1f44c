"""Twins as one model's tokens, with their spans and their controls."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, pairwise
from typing import NamedTuple

from tomflow.runtime.graph import Job, Plan
from tomflow.steps.data.jobs import read_items
from tomflow.steps.infer.checks import encoder_of
from tomflow.steps.mechanisms.plan import TwinsSpec
from tomflow_benchmarks.grouping import Grouping
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_benchmarks.pairs import why_unmatched
from tomflow_benchmarks.prompts import candidates, render
from tomflow_benchmarks.story_spans import LAST, QUESTION, STORY, Sentence, side_by_side
from tomflow_benchmarks.twins import Twins, UnusableError, names_in, replaceable, spread_pairs, twins_of
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, Request
from tomflow_models.encoding import Encoder
from tomflow_models.patches import Text
from tomflow_models.trees import common_length

Spans = dict[str, frozenset[int]]

_TRIES = 20
"""How many words are tried in the place of an irrelevant one, for one of as many tokens."""


@dataclass(frozen=True)
class Case:
    pair: str
    """The id of the matched pair's group."""
    texts: tuple[Text, ...]
    """After the story of the true belief, and after that of the false. The first answer is the true belief's."""
    altered: tuple[Text, ...]
    """The same two, with something irrelevant changed."""
    spans: Spans
    random_spans: Spans
    """The control of each."""


class _Encoded(NamedTuple):
    texts: tuple[Text, ...]
    spans: Spans


def cases_of(items: Sequence[Item], spec: TwinsSpec, encoder: Encoder) -> tuple[list[Case], Counter[str]]:
    """With how many pairs were passed over on the way, by reason."""
    rules, pairing = benchmark_named(spec.source, spec.protocol), spec.pairing
    if not (pairs := spread_pairs(Grouping(rules, items), pairing.seed)):
        raise TomflowError(
            f"`mechanisms` needs matched pairs, and the benchmark {why_unmatched(items, rules.matching)}."
        )
    pool, cases, left_out = pairing.irrelevant or names_in(items), list[Case](), Counter[str]()
    for name, pair in pairs.items():
        rng = random.Random(f"{pairing.seed}/{name}")
        try:
            twins = twins_of(*pair, rng)
            own = _encoded(twins, spec, encoder)
            altered = _altered(twins, own, pool, spec, encoder, rng)
        except UnusableError as reason:
            left_out[str(reason)] += 1
            continue
        cases.append(Case(name, own.texts, altered, own.spans, dict(_random_spans(own.spans, rng))))
        if len(cases) == pairing.pairs:
            break
    if len(cases) < 2:
        raise TomflowError(
            f"`mechanisms` needs at least 2 usable pairs, and has {len(cases)} of the benchmark's {len(pairs)}. "
            + "".join(f"{count} left out because {reason}. " for reason, count in left_out.most_common())
            + "docs/reference/mechanisms.md says what makes a pair usable."
        )
    return cases, left_out


def check(plan: Plan, job: Job) -> None:
    cases_of(read_items(plan.input(job, "items").directory), job.spec(TwinsSpec), encoder_of(plan, job))


def _encoded(twins: Twins, spec: TwinsSpec, encoder: Encoder) -> _Encoded:
    items = [twins.told(story) for story in twins.stories]
    true, false = texts = tuple(_text(item, twins.answers, spec, encoder) for item in items)
    if len(true.prompt) != len(false.prompt) or true.answers != false.answers:
        raise UnusableError("the two prompts differ in their number of tokens")
    if true == false or true.answers[0] == true.answers[1]:
        raise UnusableError("the model's tokenizer cannot tell the two stories, or the two answers, apart")
    if len(true.prompt) + max(map(len, true.answers)) > (encoder.context_length or float("inf")):
        raise UnusableError("the prompt is longer than the model's context")
    phrases = {name: spec.pairing.spans[name] for name in spec.span_order}
    sides = zip(items, texts, side_by_side(*twins.stories, phrases), strict=True)
    ours, theirs = (_spans(item, text, sentences, spec, encoder) for item, text, sentences in sides)
    if absent := [name for name in ours if not (ours[name] or theirs[name])]:
        raise UnusableError(f"no sentence belongs to the span {absent[0]} (see the setting mechanisms.spans)")
    if ours != theirs:
        raise UnusableError("the spans stand at other tokens in the two stories (see the setting mechanisms.spans)")
    return _Encoded(texts, ours)


def _text(item: Item, answers: Sequence[int], spec: TwinsSpec, encoder: Encoder) -> Text:
    labels = candidates(item, spec.options, spec.language)
    request = Request(
        request_id=item.item_id,
        mode="choice",
        prompt=render(item, spec.options, spec.language),
        candidates=[labels[place] for place in answers],
        apart=bool(item.labels) and not labels[0].startswith(" "),
    )
    wholes = encoder.candidates(request)
    start = wholes[0].start
    return Text(tuple(wholes[0].ids[:start]), tuple(tuple(whole.ids[start:]) for whole in wholes))


def _spans(item: Item, text: Text, sentences: Sequence[Sentence], spec: TwinsSpec, encoder: Encoder) -> Spans:
    """A token that spans a join belongs to the later side."""
    prompt, story = render(item, spec.options, spec.language), item.context.lstrip("\n")
    start, last = prompt.find(story), len(text.prompt) - 1
    if start < 0 or prompt.rfind(item.question) < start + len(story):
        raise UnusableError("the prompt does not put the question after the story")
    cuts = [start, *(start + each.end - (len(item.context) - len(story)) for each in sentences)]
    bounds = [min(common_length(encoder.prompt(prompt[:cut]), text.tokens), last) for cut in cuts]
    spans = {name: frozenset[int]() for name in spec.span_order}
    for sentence, ends in zip(sentences, pairwise(bounds), strict=True):
        if sentence.span:
            spans[sentence.span] |= frozenset(range(*ends))
    fixed = {STORY: (bounds[0], bounds[-1]), QUESTION: (bounds[-1], last), LAST: (last, len(text.tokens))}
    return spans | {name: frozenset(range(*ends)) for name, ends in fixed.items()}


def _altered(
    twins: Twins, own: _Encoded, pool: Sequence[str], spec: TwinsSpec, encoder: Encoder, rng: random.Random
) -> tuple[Text, ...]:
    """Each irrelevant word is replaced, if another leaves every span where it was. Failing that, two change places."""
    (present, spare), names = replaceable(twins, pool), dict[str, str]()

    def renamed(words: dict[str, str]) -> tuple[Text, ...]:
        try:
            found = _encoded(twins.renamed(words), spec, encoder)
        except UnusableError:
            return ()
        return found.texts if found.spans == own.spans and found.texts[0].answers == own.texts[0].answers else ()

    for word in present:
        unused = [other for other in spare if other not in names.values()]
        tried = ({word: other} for other in rng.sample(unused, min(_TRIES, len(unused))))
        names |= next((change for change in tried if renamed(names | change)), {})
    exchanges = ({one: other, other: one} for one, other in islice(combinations(present, 2), _TRIES))
    for texts in map(renamed, chain([names], exchanges)):
        if texts and all(after != before for after, before in zip(texts, own.texts, strict=True)):
            return texts
    raise UnusableError("no irrelevant word could be replaced for the control (see the setting mechanisms.irrelevant)")


def _random_spans(spans: Mapping[str, frozenset[int]], rng: random.Random) -> Iterator[tuple[str, frozenset[int]]]:
    """As many neighbouring tokens as each span has, among the others from the story on, or all of those if fewer.

    They are taken as a ring, so that each is as likely to be drawn. The last token brings the answers' with it.
    """
    last = min(spans[LAST])
    prompt = range(min(spans[STORY]), last + 1)
    for name, own in spans.items():
        others = [place for place in prompt if place not in own]
        start = rng.randrange(len(others))
        drawn = frozenset((others[start:] + others[:start])[: len(prompt) - len(others)])
        yield name, drawn | spans[LAST] if last in drawn else drawn
