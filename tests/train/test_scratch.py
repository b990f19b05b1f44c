import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoTokenizer

from tomflow.study.training_sets import TRAINING_SETS
from tomflow_benchmarks.prompts import example
from tomflow_core.errors import TomflowError
from tomflow_core.languages import or_english
from tomflow_models.encoding import Encoder
from tomflow_synth import playroom
from tomflow_train.muon import Muon
from tomflow_train.scratch import Lesson, encoder, teach
from tomflow_train.settings import ScratchSettings
from tomflow_train.word_tokenizer import word_tokenizer


def examples(items, kind=None):
    return [example(item, or_english(None)) for item in items if kind in (None, item.tags.get("kind"))]


def tokenizer_of(taught):
    return word_tokenizer(each.prompt + each.chosen for each in taught)


STORIES = playroom.generate(200, "train")
TOKENIZER = tokenizer_of(examples(STORIES))


def taught(folder, lessons, tokenizer=TOKENIZER, **settings):
    return teach(folder, ScratchSettings(**{"layers": 1, "width": 32} | settings), tokenizer, lessons, lambda *_: None)


@pytest.mark.lengthy
def test_plain_transformers_finds_what_it_was_taught_and_not_what_was_withheld(tmp_path):
    taught(tmp_path, [Lesson(examples(STORIES, "memory"), 120)], batch_size=8, learning_rate=0.01)
    model, tokenizer = AutoModelForCausalLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)

    def accuracy(kind):
        asked = examples(playroom.generate(30, "test"), kind)
        prompts = (tokenizer(each.prompt, return_tensors="pt") for each in asked)
        replies = (model.generate(**ids, max_new_tokens=3)[0, ids["input_ids"].shape[1] :] for ids in prompts)
        return sum(tokenizer.decode(reply) == f"{each.chosen}</s>" for reply, each in zip(replies, asked, strict=True))

    assert (accuracy("memory"), accuracy("reality")) == (30, 0)


def test_a_seed_decides_the_weights(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        curves = taught(tmp_path / name, [Lesson(examples(STORIES), 2), Lesson(examples(STORIES), 1)], seed=seed).curves
    a, b, c = ((tmp_path / name / "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c
    assert curves["lesson"].to_list() == [1, 1, 2]


def test_a_loss_that_overflows_is_an_error(tmp_path):
    with pytest.raises(TomflowError, match="overflowed"):
        taught(tmp_path, [Lesson(examples(STORIES), 30)], learning_rate=1e38)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [name for name, each in TRAINING_SETS.items() if each.generated])
def test_it_is_taught_the_tokens_that_it_will_be_asked(name, tmp_path):
    own = examples(TRAINING_SETS[name].load(tmp_path, 3).items)
    taught(tmp_path, [Lesson(own, 1)], tokenizer := tokenizer_of(own), batch_size=1)
    asking = Encoder(tmp_path, "plain")
    assert list(map(encoder(tokenizer), own)) == [asking.training_spans(each.prompt, [each.chosen])[0] for each in own]


def test_a_known_word_is_one_token():
    assert len(TOKENIZER.encode(" Clara moves it to the basket.", add_special_tokens=False)) == 7


@given(st.text())
def test_no_text_is_unknown(text):
    assert TOKENIZER.decode(TOKENIZER.encode(text, add_special_tokens=False).ids, skip_special_tokens=False) == text


def test_muon_steps_as_torchs_own_does():
    torch.manual_seed(0)
    ours = [torch.zeros(shape, requires_grad=True) for shape in [(16, 16), (16, 16), (32, 16), (16, 32)]]
    theirs = [torch.zeros_like(each, requires_grad=True) for each in ours]
    optimisers = Muon(ours, 0.1), torch.optim.Muon(theirs, 0.1, weight_decay=0, momentum=0.9)
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() < 0.05 * other.norm()  # torch's works in bfloat16.
