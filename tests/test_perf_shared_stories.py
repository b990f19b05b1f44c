"""The part of the benchmark that runs on a bare machine."""

import subprocess
import sys
from importlib import metadata
from types import SimpleNamespace

import pytest
import torch
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from transformers import AutoModelForCausalLM

from perf import shared_stories
from studies import CHECKOUT
from tomflow_models import tree_attention

TINY = ["--shape", "tiny", "--stories", "1", "--story-tokens", "40", "--rounds", "1"]


def needed_by(*names):
    found, waiting = set(), list(names)
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in found:
            found.add(name)
            needs = map(Requirement, metadata.requires(name) or [])
            waiting += [each.name for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
    return found


@pytest.mark.lengthy
def test_it_runs_in_a_checkout_with_only_torch_transformers_and_peft(tmp_path):
    """Python starts without its site-packages, and is given links to only what those three install."""
    # Only some releases of typer, which transformers needs for its commands, bring pydantic.
    for each in map(metadata.distribution, needed_by("torch", "transformers", "peft") - {"pydantic"}):
        for top in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (tmp_path / top).exists():
                (tmp_path / top).symlink_to(each.locate_file(top))
    command = [sys.executable, "-S", "-m", "perf.shared_stories", *TINY]
    variables = {"PYTHONPATH": str(tmp_path), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("tiny in bfloat16") == done.stdout.count("peak memory") == 2


def test_kernels_and_block_sizes_reach_the_shared_path(monkeypatch, capsys):
    seen, attend = set(), torch.nn.functional.scaled_dot_product_attention

    def watched(query, key, value, *mask, **options):
        if mask:
            seen.add((torch.backends.cuda.flash_sdp_enabled(), query.shape[2] // 4))
        return attend(query, key, value, *mask, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    usual = dict(tree_attention.COSTS)
    assert shared_stories.main([*TINY, "--dtype", "float32", "--kernels", "math", "cudnn", "--rows", "7"]) == 0
    assert max(seen) == (False, 7)
    assert usual == tree_attention.COSTS
    assert "No result: torch cannot use that kernel here" in capsys.readouterr().err


def test_a_wrong_shared_path_is_reported_in_scoring_and_in_training(monkeypatch, capsys):
    mask = tree_attention._Block.mask
    monkeypatch.setattr(tree_attention._Block, "mask", lambda self, _, *rest: mask(self, 2, *rest))
    assert shared_stories.main([*TINY, "--dtype", "float32"]) == 1
    assert capsys.readouterr().out.count("THE PATHS DIFFER") == 2
    assert shared_stories.main(TINY) == 1


@pytest.mark.parametrize(("memory", "shape"), [(0, "small"), (24e9, "small"), (42e9, "llama-3-8b")])
def test_only_a_large_gpu_gets_the_large_shape(monkeypatch, memory, shape):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: memory > 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=memory))
    assert shared_stories.usual_shape() == shape


def test_the_large_shape_has_as_many_weights_as_llama_3_8b():
    with torch.device("meta"):
        assert AutoModelForCausalLM.from_config(shared_stories.config("llama-3-8b")).num_parameters() == 8_030_261_248
