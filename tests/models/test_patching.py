"""Patches and switches, against a hook in the model's own forward pass and against models that are put together."""

import random
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from outside_adapters import lora, rewrite, saved
from references import CONVOLVING, SHARING, architecture, count_tokens, load, logprob, with_random_adapter
from tomflow_core.errors import TomflowError
from tomflow_models import patching
from tomflow_models.patches import Patch, Text, simplest, unpatched
from tomflow_models.patching import Patcher
from tomflow_models.residuals import blocks
from tomflow_models.settings import Weights
from tomflow_models.switching import Switchboard

ANSWERS = [((7,), (9,)), ((7, 8, 9), (7, 5)), ((7,), (9, 4))]


def twins(answers, length=14):
    prompt = random.Random(length).choices(range(3, 200), k=length)
    other = [*prompt[:3], 201, *prompt[4:7], 202, *prompt[8:]]
    return Text(tuple(prompt), answers), Text(tuple(other), answers)


def patches(answers, length=14):
    one, other = twins(answers, length)
    spans = [range(3), range(2, 6), range(5, 9), range(9), range(length - 1, len(one.tokens)), (0, 3, 12)]
    sides = ((one, other), (other, one))
    return [unpatched(one)] + [Patch(*two, n, frozenset(span)) for two in sides for n in range(3) for span in spans]


def by_hand(model, patch):
    """One answer at a time, with nothing skipped."""
    total, length = 0, len(patch.into.prompt)
    for side, sign in enumerate((1, -1)):
        answer, seen = patch.into.answers[side], []
        skipped = side * (len(patch.into.answers[0]) - 1)
        places = [p for p in range(length + len(answer) - 1) if p + skipped * (p >= length) in patch.positions]

        def swap(stream, seen=seen, places=places):
            seen.append(stream.clone())
            stream = stream.clone()
            stream[0, places] = seen[0][0, places]
            return stream

        if patch.layer:
            hook = blocks(model)[patch.layer - 1].register_forward_hook(lambda _, __, output: swap(output))
        else:
            hook = blocks(model)[0].register_forward_pre_hook(lambda _, given: (swap(given[0]), *given[1:]))
        with hook:
            logprob(model, [*patch.donor.prompt, *answer], length)
            total += sign * logprob(model, [*patch.into.prompt, *answer], length)
    return total


@pytest.mark.parametrize("answers", ANSWERS)
def test_both_ways_equal_a_hook(tiny, answers):
    model, given = load(tiny), patches(answers)
    expected = [by_hand(model, patch) for patch in given]
    assert len({round(value, 2) for value in expected}) > 8
    with torch.inference_mode():
        for way in (patching.fast, patching.plain):
            for budget in (16, 2048):
                found = way(model, given, budget)
                assert [found[patch] for patch in given] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", [*SHARING, "convolving"])
def test_each_architecture_is_patched_exactly(tiny, tmp_path, name):
    kind, changes = SHARING.get(name, CONVOLVING)
    model, groups = load(architecture(tiny, tmp_path / name, kind, **changes)), [patches(ANSWERS[1], 20)[::4]]
    groups.append(patches(ANSWERS[0], 24)[1::4])
    patcher = Patcher(model, 2048)
    for index, found in patcher.log_odds(groups):
        assert found == pytest.approx([by_hand(model, patch) for patch in groups[index]], abs=1e-4)
    assert (patcher.facts["sharing"] == "on") == (name in SHARING)


def test_a_fast_way_that_is_wrong_is_given_up(tiny, monkeypatch):
    model, given, start = load(tiny), patches(ANSWERS[0]), patching._starting_at
    monkeypatch.setattr(patching, "_starting_at", lambda layers, n, stream: start(layers, n, stream.flip(1)))
    patcher = Patcher(model, 2048)
    assert dict(patcher.log_odds([given]))[0] == pytest.approx([by_hand(model, patch) for patch in given], abs=1e-4)
    assert patcher.facts["sharing"].startswith("off: its patched log-odds differed")


def test_only_what_a_patch_changes_is_computed(tiny):
    model, (one, other) = load(tiny), twins(ANSWERS[0])
    assert simplest(Patch(one, other, 1, frozenset(range(3)))) == unpatched(one)
    assert simplest(Patch(one, other, 0, frozenset({3, 7}))) == unpatched(other)
    tokens, lowest = count_tokens(model), []
    blocks(model)[0].mlp.register_forward_hook(lambda *_: lowest.append(1))
    story, rest = Patch(one, other, 1, frozenset(range(9))), Patch(other, one, 1, frozenset(range(9, 14)))
    with torch.inference_mode():
        patching.fast(model, [story, rest], 2048)
    assert (tokens, lowest) == ([28, 5], [1])


def log_odds(checkpoint, texts):
    return [by_hand(model, unpatched(text)) for model in [load(checkpoint)] for text in texts]


@pytest.mark.lengthy
def test_an_adapter_in_one_layer_equals_one_that_is_zero_in_the_other(tiny, tmp_path):
    adapted, texts = with_random_adapter(tiny, tmp_path / "whole", 0), twins(ANSWERS[1])
    shutil.copytree(tmp_path / "whole", tmp_path / "second")
    rewrite(tmp_path / "second", lambda weights: {name: w * (".layers.1." in name) for name, w in weights.items()})
    second, board = replace(tiny, adapter=Weights(tmp_path / "second", "")), Switchboard(adapted, tiny.base, 2048)
    assert board.changed == {1, 2}
    for trained, expected in (({2}, second), ((), tiny), ({1, 2}, adapted), ({2}, second)):
        assert board.log_odds(texts, trained) == pytest.approx(log_odds(expected, texts), abs=1e-4)
    patched = dict(Patcher.of(adapted, 2048).log_odds([list(map(unpatched, texts))]))
    assert patched[0] == pytest.approx(log_odds(adapted, texts), abs=1e-4)


def test_an_adapters_own_head_is_a_part_of_its_own(tiny, tmp_path):
    trained, texts = saved(tiny.base.path, tmp_path, lora(modules_to_save=["lm_head"])), twins(ANSWERS[0])
    board = Switchboard(replace(tiny, adapter=Weights(tmp_path, "")), tiny.base, 2048)
    assert board.changed == {0, 1, 2}
    assert board.log_odds(texts, ()) == pytest.approx(log_odds(tiny, texts), abs=1e-4)
    assert board.log_odds(texts, {0, 1, 2}) == pytest.approx([by_hand(trained, unpatched(t)) for t in texts], abs=1e-4)


@pytest.mark.filterwarnings("ignore:Careful, disabling adapter")
def test_an_adapter_that_overwrites_biases_is_refused(tiny, tmp_path):
    base = architecture(tiny, tmp_path / "base", "qwen2")
    saved(base.base.path, tmp_path / "adapter", lora(bias="all"))
    with pytest.raises(TomflowError, match="cannot be switched off"):
        Switchboard(replace(base, adapter=Weights(tmp_path / "adapter", "")), base.base, 2048)


def test_a_fully_trained_models_layers_are_exchanged(tiny, tmp_path):
    def changed(*parts):
        folder = shutil.copytree(tiny.base.path, tmp_path / "-".join(parts))
        weights = load_file(folder / "model.safetensors")
        weights = {name: w * 1.3 if any(part in name for part in parts) else w for name, w in weights.items()}
        save_file(weights, folder / "model.safetensors", {"format": "pt"})
        return replace(tiny, base=Weights(folder, ""))

    whole, head, block, texts = changed("lm_head", "s.1."), changed("lm_head"), changed("s.1."), twins(ANSWERS[2])
    board = Switchboard(whole, tiny.base, 2048)
    assert board.changed == {0, 2}
    for trained, expected in (({0, 1}, head), ({2}, block), ((), tiny), ({0, 2}, whole)):
        assert board.log_odds(texts, trained) == pytest.approx(log_odds(expected, texts), abs=1e-4)
