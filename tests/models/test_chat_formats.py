import json
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import references
from chat_models import FAMILIES, chat_model, make_it_say, tokens
from tomflow_benchmarks import prompts
from tomflow_benchmarks.exam import Exam
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_benchmarks.scoring import verdict
from tomflow_benchmarks.settings import Asking
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Example, Item, Request
from tomflow_grade.reward import RIGHT, reward
from tomflow_models.encoding import Encoder
from tomflow_models.engine import LocalEngine
from tomflow_models.exactness import Guard
from tomflow_models.reasoning import answer_in_steps
from tomflow_models.settings import InferenceSettings
from tomflow_train.replies import Replies
from tomflow_train.rows import encode_prompts, encode_rows
from tomflow_train.settings import GrpoSettings

PROMPT = "Sam leaves.\nQuestion: Where?\nAnswer:"
EXAMPLE = Example(example_id="e", cluster="c", prompt="Where?", chosen=" the box", rejected=" the basket")
ANALYSIS, FINAL = "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.fixture(scope="module")
def model_of(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    return cache(lambda name: chat_model(tiny, folder / name, name))


@pytest.fixture(scope="module")
def encoder_of(model_of):
    return cache(lambda name: Encoder(model_of(name).base.path, "chat"))


def key_of(checkpoint, **request):
    return LocalEngine(checkpoint, InferenceSettings()).key(Request(request_id="r", prompt=PROMPT, **request))


def keys_and_tokens(checkpoint):
    engine, encoder = LocalEngine(checkpoint, InferenceSettings()), Encoder(checkpoint.base.path, checkpoint.format)
    asked = [
        {"mode": "choice", "candidates": [" the box", " A"]},
        {"mode": "choice", "candidates": ["(a)", "(b)"], "apart": True},
        {"mode": "generate", "max_tokens": 8},
        {"mode": "generate", "max_tokens": 8, "stop": ["\n"]},
    ]
    found = []
    for prompt in (PROMPT, "It spells </s>."):
        found += [engine.key(Request(request_id="r", prompt=prompt, **each)) for each in asked]
        found += [encoder.prompt(prompt), [[s.ids, s.start] for s in encoder.training_spans(prompt, [" the box"])]]
    return digest(found)[:12]


@pytest.mark.parametrize(
    ("name", "prompt_format", "released"),
    [
        ("tiny", "plain", "5152374721ca"),
        ("tiny", "chat", "7a31465665dd"),
        ("smollm2", "chat", "0d8490b1e465"),
        ("qwen2.5", "chat", "0e6bfa475646"),
        ("llama3", "chat", "7c8ce9e802e9"),
        ("gemma", "chat", "c36f93648e51"),
        ("nemo", "chat", "c1de3b46872d"),
        ("qwen3.5-small", "chat", "0ea54c187a41"),
        ("llama3", "plain", "139e0ea2d7ed"),
        ("r1", "plain", "cf5721880baa"),
    ],
)
def test_other_models_keep_the_tokens_and_cache_keys_of_the_first_release(
    tiny, model_of, name, prompt_format, released
):
    assert keys_and_tokens(replace(tiny if name == "tiny" else model_of(name), format=prompt_format)) == released


@pytest.mark.parametrize(
    ("name", "released", "was_right"),
    [
        ("mistral", "c30156d23443", True),
        ("qwen3", "1013c7cd12d6", True),
        ("r1", "3ecdf51b772f", False),
        ("qwen3-thinking", "f647f4461c6b", False),
        ("magistral", "81444c8b1fb8", False),
        ("gpt-oss", "3f2d92ca7533", False),
        ("glm4", "3578bac2ddf0", False),
    ],
)
def test_a_written_reply_of_the_first_release_is_served_only_if_it_was_right(model_of, name, released, was_right):
    assert key_of(model_of(name), mode="generate", max_tokens=8).startswith(released) == was_right


@pytest.mark.parametrize(
    ("name", "context", "learned"),
    [
        ("nemo", "Where?[/INST]", "the box</s>"),
        ("mistral", "Where?[/INST]", " the box</s>"),
        ("llama2", "Where? [/INST]", " the box</s>"),
        ("r1", "Where?<|Assistant|><think>\n\n</think>\n\n", "the box</s>"),
        ("qwen3", "assistant\n<think>\n\n</think>\n\n", "the box<|im_end|>"),
        ("qwen3-thinking", "assistant\n<think>\n\n</think>\n\n", "the box<|im_end|>"),
        ("nemotron", "assistant\n<think></think>", "the box<|im_end|>"),
        ("gpt-oss", f"Where?{FINAL}", "the box<|return|>"),
    ],
)
def test_likelihood_probes_and_training_meet_the_answer_where_the_template_puts_it(encoder_of, name, context, learned):
    encoder = encoder_of(name)
    (row,) = encode_rows([EXAMPLE], encoder, 200, pairs=True)
    assert encoder.tokenizer.decode(row.prompt).endswith(context)
    assert [encoder.tokenizer.decode(ids) for ids in row.answers] == [learned, learned.replace("box", "basket")]
    assert encoder.prompt("Where?") == row.prompt
    for text, apart in ((" the box", False), ("the box", True)):
        request = Request(request_id="r", mode="choice", prompt="Where?", candidates=[text], apart=apart)
        (span,) = encoder.candidates(request)
        assert (span.ids[: span.start], span.ids[span.start :]) == (row.prompt, row.answers[0][:-1])
    (spelling,) = encoder.training_spans("Where?", [" the box </s>"])
    assert spelling.ids[: len(row.prompt) + len(row.answers[0]) - 1] == row.prompt + row.answers[0][:-1]
    assert spelling.ids.count(encoder.tokenizer.eos_token_id) == (encoder.stop_id == encoder.tokenizer.eos_token_id)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mistral", "<s>[INST] Where?[/INST] B"),
        ("r1", "<s><|User|>Where?<|Assistant|><think>\n\n</think>\n\nB"),
        ("gpt-oss", f"<|start|>user<|message|>Where?{FINAL}B"),
    ],
)
def test_an_options_likelihood_is_that_of_the_last_token_of_a_finished_turn(model_of, encoder_of, name, text):
    ids, request = (
        tokens(encoder_of(name), text),
        Request(request_id="r", mode="choice", prompt="Where?", candidates=[" B"]),
    )
    (reply,) = LocalEngine(model_of(name), InferenceSettings()).answer([request])
    expected = references.logprob(references.load(model_of(name)), ids, len(ids) - 1)
    assert reply.logprobs == pytest.approx([expected], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "learned"),
    [
        ("r1", "Hm.</think>B</s>"),
        ("qwen3", "<think>Hm.</think>B<|im_end|>"),
        ("magistral", "[THINK]Hm.[/THINK]B</s>"),
        ("gpt-oss", f"{ANALYSIS}Hm.{FINAL}B<|return|>"),
    ],
)
def test_an_example_with_a_thought_of_its_own_is_learned_as_the_model_would_write_it(encoder_of, name, learned):
    encoder = encoder_of(name)
    (span,) = encoder.training_spans("Where?", [" <think>Hm.</think>B"])
    assert span.ids[: span.start] == encoder.prompt("Where?", thinking=True)
    assert encoder.tokenizer.decode(span.ids[span.start :]) == learned
    assert encoder.read(span.ids[span.start :], [], thinking=True) == ("<think>Hm.</think>B", True)


def test_a_thought_is_not_trained_into_a_channel_that_is_not_known(encoder_of):
    with pytest.raises(TomflowError, match="for GRPO set `format: answer`"):
        encode_prompts([EXAMPLE], encoder_of("other-channels"), GrpoSettings(examples=1))


@pytest.mark.parametrize(
    ("name", "said", "text", "stopped"),
    [
        ("r1", "The answer is A", "<think>The answer is A", False),
        ("r1", "The answer is A</s>", "<think>The answer is A", True),
        ("r1", "<think>\nA?\n</think>\n\nB</s>", "<think>\nA?\n</think>\n\nB", True),
        ("r1", "A?\nNo.\n</think>\n\nB\nand", "<think>A?\nNo.\n</think>\n\nB", True),
        ("qwen3", "<think>\nA?\nNo", "<think>\nA?\nNo", False),
        ("qwen3", "\nB<|im_end|>", "B", True),
        ("magistral", "[THINK]The answer is A", "<think>The answer is A", False),
        ("magistral", "[THINK]A?[/THINK]B</s>", "<think>A?</think>B", True),
        ("gpt-oss", "<|channel|>", "<think>", False),
        ("gpt-oss", f"{ANALYSIS}The answer is A", "<think>The answer is A", False),
        ("gpt-oss", f"{ANALYSIS}A?{FINAL}B<|return|>", "<think>A?</think>B", True),
        ("gpt-oss", "<|channel|>final<|message|>B<|return|>", "B", True),
        ("other-channels", "<|aside|>A?<|m|><|answer|>B</s>", "<think>A?</think>B", True),
    ],
)
def test_a_thought_is_marked_in_a_reply_and_no_stop_string_ends_it(encoder_of, name, said, text, stopped):
    encoder = encoder_of(name)
    assert encoder.read(tokens(encoder, said), ["\n"], thinking=True) == (text, stopped)


@given(st.sampled_from(sorted(FAMILIES)), st.data())
def test_any_tokens_are_read_without_markup_and_are_over_when_they_have_stopped(encoder_of, name, data):
    encoder = encoder_of(name)
    pieces = ["<think>", "</think>", "\n", " B", "</s>", *FAMILIES[name].special.split()]
    ids = tokens(encoder, "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=8))))
    for stops in ([], ["\n"]):
        text, stopped = encoder.read(ids, stops, thinking=True)
        assert not any(token in text for token in pieces[4:])
        assert encoder.is_over(ids, stops, thinking=True) == stopped


@pytest.mark.parametrize(("max_tokens", "status", "score"), [(1, "truncated", 0), (9, "scored", 1)])
def test_a_reply_that_is_cut_off_in_a_thought_is_truncated(tiny, tmp_path, caplog, max_tokens, status, score):
    checkpoint = chat_model(tiny, tmp_path / "r1", "r1")
    make_it_say(checkpoint, " B?</think>B</s>")
    item = Item(
        item_id="i", cluster="c", context="Sam leaves.", question="Where?", options=["box", "bag"], answer="bag"
    )
    asking = Asking(modes=["generate"], options="letters", max_tokens=max_tokens)
    asked = prompts.requests("test", [item], asking, plain=False)
    replies = {reply.request_id: reply for reply in LocalEngine(checkpoint, InferenceSettings()).answer(asked)}
    exam = Exam("test", benchmark_named("items.csv", "default"), [item], asking)
    row = verdict(exam, *exam.answers(replies))
    assert (row.status, row.score) == (status, score)
    assert ("still thinking" in caplog.text) == (status == "truncated")


def test_a_chain_of_thought_does_not_think_again_before_its_answer(tiny, tmp_path):
    checkpoint = chat_model(tiny, tmp_path / "nemotron", "nemotron")
    make_it_say(checkpoint, "x?</think>B<|im_end|>")
    request = Request(request_id="r", mode="generate", prompt="Where?", max_tokens=2, reasoning_tokens=9, then=" So:")
    replies = answer_in_steps(LocalEngine(checkpoint, InferenceSettings()), [request])
    assert [(reply.text, reply.cut_off) for reply in replies] == [("<think>x?</think>B", False), ("B", False)]


@pytest.mark.parametrize(
    ("name", "reply_format", "context", "said"),
    [
        ("r1", "reasoning", "<think>\n", "Hm.\n</think>\n\n<answer>the box</answer></s>"),
        ("r1", "answer", "</think>\n\n", "the box</s>"),
        ("gpt-oss", "reasoning", "assistant", f"{ANALYSIS}Hm.{FINAL}<answer>the box</answer><|return|>"),
        ("gpt-oss", "answer", FINAL, "the box<|return|>"),
    ],
)
def test_a_reasoning_model_can_earn_grpos_reward(encoder_of, name, reply_format, context, said):
    encoder, settings = encoder_of(name), GrpoSettings(examples=1, format=reply_format)
    (row,) = encode_prompts([EXAMPLE], encoder, settings)
    assert encoder.tokenizer.decode(row.prompt).endswith(context)
    text, cut_off = Replies(encoder, settings, plain=False, shared=True).read(tokens(encoder, said))
    assert reward(text, row.gold, cut_off, reasoning=reply_format == "reasoning") == RIGHT


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(("name", "end"), [("glm4", "<|user|>"), ("llama3", "<|eom|>")])
def test_a_reply_ends_at_any_listed_token_in_a_test_and_in_grpo(tiny, tmp_path, monkeypatch, name, end, shared):
    checkpoint = chat_model(tiny, tmp_path / name, name)
    make_it_say(checkpoint, f" the box{end} or basket</s>")
    monkeypatch.setattr(Guard, "allows", lambda *_: shared)
    request = Request(request_id="r", mode="generate", prompt="Where?", max_tokens=9)
    (reply,) = LocalEngine(checkpoint, InferenceSettings()).answer([request])
    assert (reply.text, reply.cut_off) == ("the box", False)
    encoder = Encoder(checkpoint.base.path, "chat")
    replies = Replies(encoder, GrpoSettings(examples=1, format="answer"), plain=False, shared=shared)
    drawn = replies.draw(references.load(checkpoint), [encoder.prompt("Where?")], [0])
    assert drawn == [tokens(encoder, f" the box{end}")]


@pytest.mark.parametrize("content", ["{", '{"eos_token_id": "</s>"}'])
def test_a_broken_generation_config_is_named(tiny, tmp_path, content):
    folder = chat_model(tiny, tmp_path / "model", "nemo").base.path
    (folder / "generation_config.json").write_text(content)
    with pytest.raises(TomflowError, match=r"generation_config\.json must be JSON"):
        Encoder(folder, "plain").read([5], [], thinking=False)


def test_a_template_that_obeys_a_switch_in_the_prompt_opens_one_turn(tiny, tmp_path):
    path = chat_model(tiny, tmp_path / "model", "r1").base.path / "tokenizer_config.json"
    template = "{{ messages[0].content }}|<think>{{ '</think>' if '/no_think' in messages[0].content }}"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"chat_template": template}))
    encoder = Encoder(path.parent, "chat")
    texts = [encoder.decode(encoder.prompt(prompt)) for prompt in ("Hi", "Hi /no_think")]
    assert texts == ["Hi|<think></think>", "Hi /no_think|<think></think>"]
