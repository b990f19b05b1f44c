"""A system prompt and a template's options, against transformers' own `apply_chat_template`."""

import json
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
from pydantic import ValidationError

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Message, Request
from tomflow_models.encoding import Encoder
from tomflow_models.engine import LocalEngine
from tomflow_models.hosted import HostedEngine
from tomflow_models.settings import InferenceSettings, Instructions, ModelSettings

TURNS = "{% for m in messages %}{{ m.role }}:\n{{ m.content }}<|end|>\n{% endfor %}"
OPENING = "{% if add_generation_prompt %}assistant:\n{% endif %}"
SWITCHED = (  # As in Qwen3: the last reply has an empty thought, and so has the opening if thinking is off.
    "{% for m in messages %}{{ m.role }}:\n"
    "{% if m.role == 'assistant' and loop.last %}<think>\n\n</think>\n\n{% endif %}"
    "{% generation %}{{ m.content }}{% endgeneration %}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant:\n"
    "{% if enable_thinking is defined and enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}{% endif %}"
)
OPENED = (  # The template opens a thought, unless it is told not to.
    "{% if enable_thinking is not defined %}{% set enable_thinking = true %}{% endif %}"
    + TURNS
    + "{% if add_generation_prompt %}assistant:\n{% if enable_thinking %}<think>\n{% endif %}{% endif %}"
)
SYSTEM, QUIET = "You read stories.", {"enable_thinking": False}
ASKED = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": "Where?"}]
REQUEST = Request(request_id="r", mode="generate", prompt="Where?", max_tokens=4)


@pytest.fixture
def encoder_with(tiny, tmp_path):
    def make(template, system=None, options=None):
        shutil.copytree(tiny.base.path, tmp_path, dirs_exist_ok=True)
        config = tmp_path / "tokenizer_config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"chat_template": template}))
        return Encoder(tmp_path, "chat", Instructions(system, options or {}))

    return make


def theirs(encoder, messages, **options):
    return encoder.tokenizer.apply_chat_template(messages, return_dict=False, **options)


@pytest.mark.parametrize(
    ("template", "options"), [(TURNS + OPENING, {}), (SWITCHED, {}), (SWITCHED, QUIET), (OPENED, QUIET)]
)
def test_prompts_and_examples_have_the_templates_own_tokens(encoder_with, template, options):
    encoder = encoder_with(template, SYSTEM, options)
    assert encoder.prompt("Where?", thinking=True) == theirs(encoder, ASKED, add_generation_prompt=True, **options)
    (span,) = encoder.training_spans("Where?", [" box"])
    whole = theirs(encoder, [*ASKED, {"role": "assistant", "content": "box"}], **options)
    assert span.ids == whole[:-1]  # Only the line break after the end of the turn is left out.
    assert encoder.tokenizer.decode(span.ids[span.start :]) == "box<|end|>"


@pytest.mark.parametrize(
    ("name", "options"),
    [("qwen3", QUIET), ("llama3_1", {}), ("gemma3", {}), ("mistral_v2", {}), ("gptoss", {"reasoning_effort": "low"})],
)
def test_a_conversation_under_real_templates(encoder_with, name, options):
    """trl ships copies of them. Their markup is no special token here, and one writes the date, which is fixed."""
    template = (Path(find_spec("trl").origin).parent / "chat_templates" / f"{name}.jinja").read_text()
    encoder = encoder_with(template.replace('strftime_now("%Y-%m-%d")', '"today"'), SYSTEM, options)
    turns = [Message("user", "One?"), Message("assistant", "Two."), Message("user", "Three?")]
    asked = [ASKED[0], *(turn._asdict() for turn in turns)]
    assert encoder.prompt(turns, thinking=True) == theirs(encoder, asked, add_generation_prompt=True, **options)
    (span,) = encoder.spans(turns, [" Four"])
    assert span.ids == theirs(encoder, [*asked, {"role": "assistant", "content": "Four"}], **options)[: len(span.ids)]
    assert encoder.tokenizer.decode(span.ids[span.start :]).strip() == "Four"


def test_a_model_that_is_told_not_to_think_is_not_read_as_thinking(encoder_with):
    for options, text in (({}, "<think>box"), (QUIET, "box")):
        encoder = encoder_with(OPENED, options=options)
        assert encoder.read(encoder.tokenizer.encode("box"), [], thinking=True)[0] == text


def test_a_prompt_that_spells_a_special_token_keeps_the_system_prompt(encoder_with):
    encoder = encoder_with(TURNS + OPENING, SYSTEM)
    ids = encoder.prompt("It says <|end|>.")
    assert encoder.tokenizer.decode(ids) == f"system:\n{SYSTEM}<|end|>\nuser:\nIt says <|end|>.<|end|>\nassistant:\n"
    assert ids.count(encoder.stop_id) == 2


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}" + TURNS, "No system"),
        (TURNS.replace("in messages", "in messages if m.role != 'system'"), "leaves out a message of the role system"),
        (TURNS.replace("m.role", "'user' if m.role == 'user' else 'model'"), "has no system role"),
    ],
)
def test_a_template_that_would_lose_the_system_prompt_is_refused(encoder_with, template, said):
    assert encoder_with(template + OPENING).prompt("Where?")
    with pytest.raises(TomflowError, match=f"{said}.*`system_prompt`"):
        encoder_with(template + OPENING, SYSTEM)


@pytest.mark.parametrize("name", ["enable_thinkng", "m", "messages", "add_generation_prompt"])
def test_an_option_that_the_template_does_not_take_is_refused(encoder_with, name):
    with pytest.raises(TomflowError, match=f"has {name}, which .* does not take.*enable_thinking"):
        encoder_with(SWITCHED, options={name: False})


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"template_options": QUIET}, "format: chat"),
        ({"template_options": QUIET, "api": {"base_url": "http://localhost/v1"}}, "api.options"),
        ({"format": "chat", "template_options": {"enable_thinking": "False"}}, "without quotes"),
        ({"system_prompt": " "}, "is empty"),
    ],
)
def test_settings_that_could_have_no_effect_are_refused(settings, said):
    with pytest.raises(ValidationError, match=said):
        ModelSettings.model_validate({"source": "m", **settings})


def test_in_the_plain_format_it_is_the_first_paragraph(tiny):
    told = replace(tiny, instructions=Instructions(SYSTEM))
    assert Encoder.of(told).prompt("Where?") == Encoder.of(tiny).tokenizer.encode(f"{SYSTEM}\n\nWhere?")
    assert len({LocalEngine(each, InferenceSettings()).key(REQUEST) for each in (tiny, told)}) == 2


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, {"messages": ASKED[1:]}),
        ({"system_prompt": SYSTEM}, {"messages": ASKED}),
        ({"system_prompt": SYSTEM, "format": "plain"}, {"prompt": f"{SYSTEM}\n\nWhere?"}),
    ],
)
def test_a_service_is_sent_it_and_its_reply_is_cached_by_it(settings, sent):
    model = ModelSettings.model_validate({"source": "m", "api": {"base_url": "http://localhost/v1"}, **settings})
    engine, body = HostedEngine(model), {"model": "m", **sent, "max_tokens": 4, "temperature": 0.0}
    assert engine.key(REQUEST) == digest([engine.identity, "main", body, [], 0])
