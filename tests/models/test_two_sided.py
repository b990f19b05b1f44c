"""Encoder-decoders, against transformers' own loss and `generate`."""

import logging
import string
from contextlib import closing

import peft
import pytest
import torch
import transformers
from tokenizers import pre_tokenizers

from tomflow_benchmarks import prompts
from tomflow_benchmarks.settings import Asking
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_models import hub
from tomflow_models.adapter_fit import require_usable
from tomflow_models.architectures import TWO_SIDED
from tomflow_models.engine import LocalEngine
from tomflow_models.settings import Checkpoint, InferenceSettings, Instructions, Weights
from tomflow_models.two_sided_encoding import TwoSidedEncoder
from tomflow_synth import belief_basics

pytestmark = pytest.mark.lengthy

PROMPTS = ["Sam left the room.\nQuestion: Where is the key?\nAnswer:", "Who knows?", "Ann hid the key in a box. Why?"]
OPTIONS = [" the box", " A", " in the big basket"]


def build(kind, folder):
    torch.manual_seed(1)
    if kind == "bart":
        tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
        tokenizer = transformers.BartTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[])
        sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 32}
        shape = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()}
        shape |= {"init_std": 0.5, "max_position_embeddings": 64}
    else:
        pieces = ["<pad>", "</s>", "<unk>", "▁", "▁the", "▁A", "▁box", *string.ascii_letters, *".?:"]
        tokenizer = transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0)
        shape = {"num_layers": 2, "num_heads": 2, "d_kv": 8, "d_ff": 32, "initializer_factor": 2.0}
        shape |= {"decoder_start_token_id": 0, "n_positions": 64}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), d_model=16, **shape)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    # As bart-large-cnn's. Only the forced BOS may have an effect.
    model.generation_config.update(num_beams=4, min_length=9, no_repeat_ngram_size=2)
    model.generation_config.forced_bos_token_id = tokenizer.bos_token_id
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {kind: build(kind, tmp_path_factory.mktemp(kind)) for kind in TWO_SIDED}


def ask(folder, requests, batch_tokens=2048):
    engine = LocalEngine(Checkpoint(Weights(folder, "test")), InferenceSettings(batch_tokens=batch_tokens))
    with closing(engine):
        replies = {reply.request_id: reply for reply in engine.answer(requests)}
    return [replies[request.request_id] for request in requests]


def choice(prompt, options=OPTIONS):
    return Request(request_id=f"choice {prompt}", mode="choice", prompt=prompt, candidates=options)


def writing(prompt, max_tokens=12, **rest):
    return Request(request_id=f"writing {prompt}", mode="generate", prompt=prompt, max_tokens=max_tokens, **rest)


class Plain:
    def __init__(self, folder):
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    @torch.no_grad()
    def logprob(self, prompt, option):
        """The loss on the target without its EOS, less that on what precedes the option."""

        def total(text):
            labels = self.tokenizer(text_target=text, return_tensors="pt").input_ids[:, :-1]
            read = self.tokenizer(prompt, return_tensors="pt")
            return -float(self.model(**read, labels=labels).loss) * labels.numel() if labels.numel() else 0

        return total(option.strip()) - total("")

    def reply(self, prompt, max_tokens):
        forced = self.model.generation_config.forced_bos_token_id is not None
        greedy = {"num_beams": 1, "min_length": 0, "no_repeat_ngram_size": 0, "forced_eos_token_id": None}
        read = self.tokenizer(prompt, return_tensors="pt")
        ids = self.model.generate(**read, max_new_tokens=max_tokens + forced, **greedy)[0]
        text = self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return text.strip(), int(ids[-1]) != self.tokenizer.eos_token_id


def test_an_adapter_from_elsewhere_gives_what_it_gave_in_peft(folders, tmp_path):
    plain = Plain(folders["t5"])
    config = peft.LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules="all-linear", init_lora_weights=False)
    plain.model = peft.get_peft_model(plain.model, config).eval()
    plain.model.save_pretrained(tmp_path)
    require_usable(tmp_path, folders["t5"], "mine", vllm=False)
    checkpoint = Checkpoint(Weights(folders["t5"], "test"), Weights(tmp_path, "mine"))
    with closing(LocalEngine(checkpoint, InferenceSettings())) as engine:
        (reply,) = engine.answer([choice(PROMPTS[1])])
    assert reply.logprobs == pytest.approx([plain.logprob(PROMPTS[1], each) for each in OPTIONS], abs=1e-3)


def assert_as_plain(folder, requests, **options):
    plain, replies = Plain(folder), ask(folder, requests, **options)
    for request, reply in zip(requests, replies, strict=True):
        if request.mode == "choice":
            expected = [plain.logprob(request.prompt, option) for option in request.candidates]
            assert reply.logprobs == pytest.approx(expected, abs=1e-3, rel=1e-5)
        else:
            assert (reply.text, reply.cut_off) == plain.reply(request.prompt, request.max_tokens)
    return replies


@pytest.mark.parametrize(("kind", "batch_tokens"), [*((kind, 2048) for kind in TWO_SIDED), ("bart", 16)])
def test_padded_batches_score_and_write_as_plain_transformers_does_alone(folders, kind, batch_tokens):
    requests = [*map(choice, PROMPTS), *map(writing, PROMPTS, (12, 5, 9))]
    replies = assert_as_plain(folders[kind], requests, batch_tokens=batch_tokens)
    # Else a model that ignored its prompt, or its padding, would pass.
    assert abs(replies[0].logprobs[0] - replies[1].logprobs[0]) > 0.05
    assert any(reply.text for reply in replies)


def test_a_reply_ends_at_a_stop_string(folders):
    whole = ask(folders["bart"], [writing(PROMPTS[0], 20)])[0].text
    stop = next(letter for letter in whole if letter != whole[0] and letter.isascii())
    (stopped,) = ask(folders["bart"], [writing(PROMPTS[0], 20, stop=[stop])])
    assert (stopped.text, stopped.cut_off) == (whole.partition(stop)[0].strip(), False)


def test_a_system_prompt_precedes_the_encoders_input(folders):
    told = TwoSidedEncoder(folders["bart"], "plain", Instructions(system_prompt="Be brief."))
    assert told.prompt("Who?") == told.tokenizer("Be brief.\n\nWho?").input_ids


def test_barts_prompt_and_reply_each_have_its_whole_context(folders):
    assert_as_plain(folders["bart"], [writing("x" * 62, 30), choice("x" * 62)])
    for request in (choice("x" * 63), writing("x", 63)):
        with pytest.raises(TomflowError, match=r"at most 64 tokens.*65 tokens"):
            ask(folders["bart"], [request])


def test_t5_reads_a_long_prompt_whole_and_warns(folders, caplog):
    with caplog.at_level(logging.WARNING):
        assert_as_plain(folders["t5"], [choice("the box " * 50 + "{"), choice("the A " * 50 + "}")])
    assert caplog.text.count("trained on prompts of up to 64 tokens") == caplog.text.count("as <unk>") == 1


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        (choice("Where is it?", [" 盒子", " 篮子"]), "the same tokens"),
        (choice("小明把钥匙放在哪里? Answer:"), "no tokens for 50% of the prompt"),
        (choice("Where is it?", [" box", "\n"]), "is empty"),
    ],
)
def test_what_the_tokenizer_cannot_tell_apart_is_refused(folders, asked, reason):
    with pytest.raises(TomflowError, match=reason):
        ask(folders["t5"], [asked])


@pytest.mark.parametrize("asked", [choice("Who?"), writing("Who?")])
def test_an_overflow_is_no_answer(tmp_path, asked):
    model = Plain(build("bart", tmp_path)).model
    model.final_logits_bias[0, 7] = torch.inf
    model.save_pretrained(tmp_path)
    with pytest.raises(TomflowError, match="overflow"):
        ask(tmp_path, [asked])


@pytest.mark.pretrained
def test_flan_t5_answers_as_in_plain_transformers():
    items = belief_basics.generate(3, "test")[:12]
    asked = prompts.requests(
        "b", items, Asking(modes=["choice", "generate"], options="letters", max_tokens=8), plain=True
    )
    replies = assert_as_plain(hub.download("google/flan-t5-small", "main"), asked)
    assert any(reply.text and not reply.cut_off for reply in replies)
