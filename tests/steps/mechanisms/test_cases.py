"""Twins, their spans and their controls, and what is refused."""

import random

import pytest

from small_studies import planned
from tomflow.steps.mechanisms.cases import cases_of
from tomflow.steps.mechanisms.plan import TwinsSpec
from tomflow.study.mechanisms import Pairing
from tomflow_benchmarks.story_spans import USUAL_SPANS, sentences
from tomflow_benchmarks.twins import UnusableError, names_in, twins_of
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Item
from tomflow_models.encoding import Encoder
from tomflow_synth import playroom, who_saw
from tomflow_synth.one_room import Enter, Leave, Put, simulate
from tomflow_synth.splits import NAMES
from tomflow_train.word_tokenizer import save_tokenizer, word_tokenizer


def spec(source="who_saw", options="text", **pairing):
    own = Pairing(**{"pairs": 8} | pairing)
    asking = {"format": "plain", "dtype": "float32", "batch_tokens": 64, "protocol": "default", "options": options}
    return TwinsSpec(source=source, pairing=own, span_order=list(own.spans), **asking)


def item(story, question="Where will Ann look?", belief="true", answer=None, pair="1", options=("box", "bag")):
    answer, tags = answer or options[belief == "true"], {"belief": belief, "pair": pair}
    fields = {"context": story, "question": question, "options": list(options), "answer": answer, "tags": tags}
    return Item(item_id=f"{pair}/{belief}", cluster=pair, **fields)


def believed(story, question, people=NAMES["test"]):
    """From the words of a plain story of who_saw alone."""
    events = []
    for words in (sentence.split() for sentence in story.split(".")[:-1]):
        kind = {"leaves": Leave, "returns": Enter}.get(words[1])
        events.append(kind(words[0]) if kind else Put("", words[-1]))
    beliefs = simulate(people, events, depth=1)
    return beliefs[question.split()[2],], beliefs[()]


def test_exchanging_the_names_exchanges_the_beliefs():
    items, rng, kept = who_saw.generate(60, "test"), random.Random(0), set()
    for true, false in zip(items[::2], items[1::2], strict=True):
        twins = twins_of(false, true, rng)
        found = [believed(story, twins.item.question) for story in twins.stories]
        assert [belief for belief, _ in found] == [twins.item.options[place] for place in twins.answers]
        assert [belief == reality for belief, reality in found] == [True, False]
        kept.add(twins.item.tags["belief"])
    assert kept == {"true", "false"}
    assert set(names_in(items)) == set(NAMES["test"])


@pytest.mark.parametrize(
    ("false", "true", "reason"),
    [
        (item("Ann left.", "Where is it first?", "false"), item("Ann left.", "Where is it now?"), "more than a person"),
        (item("Bo left.", "Where will Bo look?", "false"), item("Ann left."), "both story and question"),
        (item("Bo hid his key.", "Where will Bo look?", "false"), item("Bo hid his key."), "could make wrong"),
        (item("Cy left.", "Where will Bo look?", "false"), item("Cy left."), "names neither"),
        (
            item("Bo left.", "Where will Bo look?", "false", options=("Bo's box", "bag")),
            item("Bo left.", options=("Bo's box", "bag")),
            "an option names",
        ),
    ],
)
def test_an_exchange_that_could_change_the_answer_is_not_made(false, true, reason):
    with pytest.raises(UnusableError, match=reason):
        twins_of(false, true, random.Random(0))


@pytest.mark.parametrize(("wording", "form"), [("plain", "plain"), ("reworded", "chat")])
def test_the_spans_hold_their_sentences(tiny, wording, form):
    encoder = Encoder(tiny.base.path, form)
    cases, left_out = cases_of(who_saw.generate(80, "test", wording), spec(), encoder)
    assert len(cases) == 8
    assert all("tokens" in reason for reason in left_out)  # The tiny model spells names letter by letter.
    for case in cases:
        for text, altered in zip(case.texts, case.altered, strict=True):
            said = {name: encoder.decode([text.tokens[p] for p in sorted(own)]) for name, own in case.spans.items()}
            assert {each.span for each in sentences(said["leaving"], USUAL_SPANS)} == {"leaving"}
            assert [each.span for each in sentences(said["move"], USUAL_SPANS)] == ["move"]
            first = said["story"].partition(".")[0] + "."
            assert first.startswith(("Everyone", "In front"))
            assert len(first + said["leaving"] + said["move"]) == len(said["story"])
            assert said["question"].startswith("\nQuestion: Where")
            assert min(case.spans["last"]) == len(text.prompt) - 1
            changed = {p for p, pair in enumerate(zip(text.tokens, altered.tokens, strict=True)) if len(set(pair)) > 1}
            assert changed
            assert changed <= case.spans["story"]
        assert case.spans["story"] | case.spans["question"] | case.spans["last"] == set(
            range(min(case.spans["story"]), len(text.tokens))
        )
        for name in ("move", "question"):
            drawn = {place for place in case.random_spans[name] if place < len(text.prompt)}
            assert (len(drawn), drawn & case.spans[name]) == (len(case.spans[name]), set())


def test_without_a_name_to_spare_two_people_who_are_not_asked_about_exchange_theirs(tmp_path):
    """The playroom has four names, and most of its stories use them all."""
    items = playroom.generate(30, "test")
    save_tokenizer(word_tokenizer(f"{each.context} {each.question} {each.answer}" for each in items), tmp_path)
    (tmp_path / "config.json").write_text("{}")
    encoder = Encoder(tmp_path, "plain")
    cases, left_out = cases_of(items, spec("", pairs=30), encoder)
    assert (len(cases), left_out) == (30, {})
    for case in cases:
        prompts = [encoder.decode(text.prompt) for text in (*case.texts, *case.altered)]
        answers = [encoder.decode(answer).strip() for answer in case.texts[0].answers]
        assert [believed(*prompt.split("Question:"), names_in(items))[0] for prompt in prompts] == answers * 2
        assert len(set(prompts)) == 4


def test_the_cases_do_not_change_under_the_steps_version(encoder):
    cases, _ = cases_of(who_saw.generate(40, "test"), spec(pairs=4), encoder)
    spans = [[sorted(own) for each in (case.spans, case.random_spans) for own in each.values()] for case in cases]
    assert (
        digest([spans, [text.tokens for case in cases for text in (*case.texts, *case.altered)]])[:12] == "fa3d96684a04"
    )


def own_items(true="Ann paused. Bob moves it.", false="Ann exited. Bob moves it."):
    """The true belief's item lists its options the other way round."""
    return [
        each
        for pair in "12"
        for each in (
            item(f"The key is here. {false}", belief="false", pair=pair),
            item(f"The key is here. {true}", answer="bag", pair=pair, options=("bag", "box")),
        )
    ]


def test_two_stories_get_one_order_of_the_options_and_the_same_spans(encoder):
    (case, _), _ = cases_of(own_items(), spec("", "letters", irrelevant=["key", "cup"]), encoder)
    true, false = (encoder.decode(text.prompt) for text in case.texts)
    assert true.replace("paused", "exited") == false
    assert f"{encoder.decode(case.texts[0].answers[0]).strip()}. bag" in true
    assert encoder.decode([case.texts[0].tokens[p] for p in sorted(case.spans["leaving"])]) == " Ann paused."
    assert encoder.decode(case.altered[0].prompt) == true.replace("key", "cup")


def test_stories_that_differ_in_their_order_need_a_span_that_holds_both(encoder):
    items, words = own_items("Bob moves it. Ann leaves.", "Ann leaves. Bob moves it."), ["key", "cup"]
    with pytest.raises(TomflowError, match="2 left out because the spans stand at other tokens"):
        cases_of(items, spec("", irrelevant=words), encoder)
    assert len(cases_of(items, spec("", irrelevant=words, spans={"events": ["moves", "leaves"]}), encoder)[0]) == 2


@pytest.mark.parametrize(
    ("items", "words"),
    [
        (own_items()[::2], "has no true-belief items"),
        (own_items(), "no irrelevant word could be replaced"),
        (own_items(true="Ann paused in. Bob moves it."), "differ in their number of tokens"),
        (own_items("Ann paused.", "Ann exited."), "no sentence belongs to the span move"),
    ],
)
def test_a_benchmark_without_usable_pairs_is_refused(encoder, items, words):
    with pytest.raises(TomflowError, match=words):
        cases_of(items, spec(""), encoder)


def plan_with(**mechanisms):
    benchmarks = {"who_saw": {"stories": 4}}
    return planned(
        {"tom": {"data": "who_saw"}},
        benchmarks,
        {"sft": {"examples": 4}},
        mechanisms={"benchmarks": ["who_saw"]} | mechanisms,
    )


def test_each_setting_reruns_only_the_jobs_that_it_bears_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual = plan_with()

    def changed(**settings):
        jobs = plan_with(**settings).jobs.values()
        return {job.id for job in jobs if job.loads_model and job.fingerprint != usual.jobs[job.id].fingerprint}

    assert changed(band=2) == {"tiny.tom.sft.seed0.who_saw.switching"}
    assert changed(layer_step=2, band=1) == {"tiny.base.who_saw.patching", "tiny.tom.sft.seed0.who_saw.patching"}
    assert len(changed(spans=dict(reversed(USUAL_SPANS.items())))) == 3


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"benchmarks": ["who_sw"]}, "Did you mean who_saw"),
        ({"checkpoints": ["tiny.tom.dpo"]}, "none of the study's final checkpoints"),
        ({"stages": ["base"], "patching": False}, "no checkpoint that is trained"),
        ({"spans": {"last": ["moves"]}}, "a span of every prompt"),
    ],
)
def test_bad_settings_are_refused(tmp_path, monkeypatch, settings, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((TomflowError, ValueError), match=words):
        plan_with(**settings)
