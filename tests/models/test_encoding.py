import json
import shutil

import pytest

from tomflow_core.errors import TomflowError
from tomflow_models.encoding import Encoder

BOS, EOS, END_OF_TURN = 0, 1, 2
PROMPT = "Sam leaves.\nQuestion: Where?\nAnswer:"


def with_tokenizer_config(tiny, folder, **changes):
    shutil.copytree(tiny.base.path, folder)
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return folder


@pytest.mark.parametrize("prompt_format", ["plain", "chat"])
def test_training_scoring_and_generation_share_one_prompt_with_one_bos(tiny, prompt_format):
    encoder = Encoder(tiny.base.path, prompt_format)
    assert encoder.tokenizer("a")["input_ids"][0] == BOS
    assert "bos_token" in encoder.tokenizer.chat_template
    prompt = encoder.prompt(PROMPT)
    for span in (*encoder.spans(PROMPT, [" the box"]), *encoder.training_spans(PROMPT, [" the box"])):
        assert span.ids[: span.start] == prompt
        assert (span.ids[0], span.ids.count(BOS)) == (BOS, 1)


def test_plain_text_ignores_a_chat_template_and_ends_with_the_models_own_eos(encoder):
    (span,) = encoder.training_spans(PROMPT, [" the box"])
    assert encoder.tokenizer.decode(span.ids) == f"<s>{PROMPT} the box</s>"


def test_a_chat_reply_ends_with_the_templates_end_of_turn(tiny):
    encoder = Encoder(tiny.base.path, "chat")
    (span,) = encoder.training_spans("Where?", [" the box"])
    assert encoder.tokenizer.decode(span.ids) == "<s>user:\nWhere?<|end|>\nassistant:\nthe box<|end|>"
    assert encoder.stop_ids == {EOS, END_OF_TURN}


def test_a_model_without_a_template_works_in_plain_and_says_so_in_chat(tiny, tmp_path):
    folder = with_tokenizer_config(tiny, tmp_path / "base", chat_template=None)
    assert Encoder(folder, "plain").stop_id == EOS
    with pytest.raises(TomflowError, match=r"no chat template\. Set `format: plain`"):
        Encoder(folder, "chat")


def test_a_template_that_writes_the_date_writes_a_fixed_one(tiny, tmp_path):
    template = "{{ strftime_now('%Y-%m-%d') }} {{ messages[0].content }}"
    encoder = Encoder(with_tokenizer_config(tiny, tmp_path / "dated", chat_template=template), "chat")
    assert encoder.decode(encoder.prompt("Hi")) == "2024-07-26 Hi"


@pytest.mark.parametrize(("prompt_format", "special"), [("plain", [BOS]), ("chat", [BOS, END_OF_TURN])])
def test_text_that_spells_a_special_token_stays_text(tiny, prompt_format, special):
    encoder = Encoder(tiny.base.path, prompt_format)
    ids = encoder.prompt("a </s> b <|end|> c <s>")
    assert [token for token in ids if token <= END_OF_TURN] == special
    assert "a </s> b <|end|> c <s>" in encoder.decode(ids)


def test_an_empty_option_is_refused(encoder):
    with pytest.raises(TomflowError, match="empty"):
        encoder.spans(PROMPT, [" box", " "])
