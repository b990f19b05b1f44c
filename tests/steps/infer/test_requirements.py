"""What cannot run is refused before it costs anything."""

import json
import os
import shutil
import sys
import sysconfig
from functools import partial, wraps
from pathlib import Path

import pytest

from small_studies import make, planned
from tomflow.commands.check import check_study
from tomflow.runtime import layout
from tomflow.runtime.preflight import preflight
from tomflow.runtime.runner import run_job
from tomflow.steps.infer.requirements import model_problems, require_fit_node
from tomflow_core.errors import TomflowError
from tomflow_models import inspection
from tomflow_models.devices import Compiler, was_given_gpus

pytestmark = pytest.mark.lengthy
study = partial(planned, {"tom": {"data": "implicature"}}, training={"sft": {"examples": 4}})
VLLM = {"inference": {"engine": "vllm"}}
CUDA = {"torch": "2.13.0+cu130", "cuda": "13.0", "rocm": None}
TORCH = """
from types import SimpleNamespace as Some
__version__, version, card = "2.13.0+cu130", Some(cuda="13.0", hip=None), Some(name="A100", total_memory=8e10)
cuda = Some(device_count=lambda: 1, get_device_properties=lambda _: card)
def ones(*_, **__):
    return Some(sum=lambda: Some(item=lambda: 2))
"""
TOO_OLD = "def ones(*_, **__):\n    raise RuntimeError('The NVIDIA driver on your system is too old')\n"


@pytest.fixture(autouse=True)
def laptop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tomflow_models.devices._LOADED_DRIVER", tmp_path / "no-driver")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE", "VLLM_TARGET_DEVICE"):
        monkeypatch.delenv(name, raising=False)
    program("nvidia-smi", "exit 9")


def program(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return str(Path(name).absolute())


def install_vllm(monkeypatch, version="0.32.0", torch=TORCH):
    """A Python whose packages only say what they are."""
    Path(f"env/vllm-{version}.dist-info").mkdir(parents=True)
    Path(f"env/vllm-{version}.dist-info/METADATA").write_text(f"Name: vllm\nVersion: {version}\n")
    Path("env/vllm.py").touch()
    Path("env/torch.py").write_text(torch)
    python = program("env/python", f'PYTHONPATH={Path("env").absolute()} exec {sys.executable} "$@"')
    monkeypatch.setenv("TOMFLOW_VLLM_PYTHON", python)


def torch_sees(monkeypatch, found):
    monkeypatch.setattr(inspection, "gpus", wraps(inspection.gpus)(lambda: found))


def with_data(plan):
    return make(plan, *{job.kind for job in plan.pending() if job.stage == "data"})


def changed(tiny, folder, **changes):
    path = shutil.copytree(tiny.base.path, Path(folder)) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return {"source": f"./{folder}"}


def test_a_judge_that_is_no_language_model_stops_a_run_before_training_and_may_be_an_embedder(tiny):
    bert = changed(tiny, "bert", model_type="bert", architectures=["BertModel"])
    plan = with_data(study({"metaphors": {"stories": 2}}, grading={"judge": bert}))
    with pytest.raises(TomflowError, match=r"grading\.judge cannot run\. The model \./bert \(BertModel\) is an enc"):
        preflight(plan)
    plan = with_data(study({"metaphors": {"stories": 2, "grader": "similarity"}}, grading={"embedder": bert}))
    assert plan.of_kind("judgments")
    preflight(plan)


@pytest.mark.parametrize(
    ("version", "dtype", "trained", "refused"),
    [
        ("0.32.0", "float32", True, True),
        ("0.32.0", "bfloat16", True, False),
        ("0.32.0", "float32", False, False),
        ("0.32.0+cpu", "float32", True, False),
    ],
)
def test_adapters_in_float32_are_refused_if_vllm_is_built_for_gpus(monkeypatch, version, dtype, trained, refused):
    install_vllm(monkeypatch, version)
    models = {"tiny": {"source": "tiny-random", "dtype": dtype, "trained": trained}}
    plan = study(models=models | {"other": {"source": "tiny-random", "dtype": "float16"}}, **VLLM)
    problems = model_problems(plan, plan.pending(), {})
    assert ["models.tiny is in float32" in problem for problem in problems] == [True] * refused
    if refused:
        with pytest.raises(TomflowError, match="only in 16 bits"):
            preflight(with_data(plan))


def test_grpo_that_samples_by_vllm_needs_it_in_16_bits_and_a_gpu_in_both_torches(monkeypatch):
    training = {"grpo": {"examples": 4, "engine": "vllm"}}
    plan = with_data(planned({"tom": {"data": "implicature", "grpo": "from_base"}}, training=training))
    monkeypatch.setenv("TOMFLOW_VLLM_PYTHON", "/nowhere")
    with pytest.raises(TomflowError, match="needs vLLM"):
        preflight(plan)
    install_vllm(monkeypatch)
    with pytest.raises(TomflowError, match="only in 16 bits"):
        preflight(plan)
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    torch_sees(monkeypatch, CUDA | {"error": "too old"})
    with pytest.raises(TomflowError, match="but torch"):
        require_fit_node(plan, plan.of_kind("grpo")[0])


@pytest.mark.parametrize(
    ("variables", "given"),
    [
        ({}, False),
        ({"SLURM_GPUS_ON_NODE": "0"}, False),
        ({"SLURM_GPUS_ON_NODE": "2"}, True),
        ({"SLURM_JOB_GPUS": "0"}, True),
    ],
)
def test_slurm_says_whether_a_job_holds_a_gpu(monkeypatch, variables, given):
    for name, value in ({"SLURM_JOB_ID": "7"} | variables).items():
        monkeypatch.setenv(name, value)
    assert was_given_gpus() == given


@pytest.mark.parametrize("engine", ["transformers", "vllm"])
def test_every_job_that_holds_a_gpu_and_sees_none_stops_at_once(monkeypatch, engine):
    install_vllm(monkeypatch, torch=TORCH + TOO_OLD)
    program("nvidia-smi", "echo 550.54.15")
    torch_sees(monkeypatch, CUDA | {"error": "too old"})
    probing = {"tasks": {"t": {"benchmark": "implicature", "label": "meaning"}}}
    plan = with_data(study(inference={"engine": engine}, probing=probing))
    for job in plan.pending():
        require_fit_node(plan, job)
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    for kind in ("sft", "replies", "states"):
        owner = "vLLM's torch" if (kind, engine) == ("replies", "vllm") else "but torch"
        with pytest.raises(TomflowError, match=rf"{owner} .* driver 580 or later, and the node has 550\.54\.15"):
            run_job(plan, plan.of_kind(kind)[0], lambda *_: None)
    for job in plan.pending():
        if not job.loads_model:
            require_fit_node(plan, job)


@pytest.mark.parametrize(
    ("found", "driver", "reason"),
    [
        (CUDA | {"error": "Found no NVIDIA driver"}, "exit 9", "shows no NVIDIA driver.* 580"),
        (CUDA | {"error": "CUDA error: no kernel image is available"}, "echo 580.65", "V100"),
        (CUDA | {"error": "No CUDA GPUs are available"}, "echo 580.65", "CUDA_VISIBLE_DEVICES is empty"),
        (CUDA | {"cuda": None, "error": "Torch not compiled with CUDA"}, "echo 580.65", "built for CPUs only"),
    ],
)
def test_the_likely_cause_is_named_and_the_user_may_insist(monkeypatch, found, driver, reason):
    program("nvidia-smi", driver)
    torch_sees(monkeypatch, found)
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    plan = study()
    with pytest.raises(TomflowError, match=reason):
        require_fit_node(plan, plan.of_kind("sft")[0])
    monkeypatch.setenv("TOMFLOW_ALLOW_CPU", "1")
    require_fit_node(plan, plan.of_kind("sft")[0])


def test_a_cpu_build_on_a_node_without_a_driver_runs_with_a_warning(monkeypatch, caplog):
    torch_sees(monkeypatch, CUDA | {"cuda": None, "error": "Torch not compiled with CUDA"})
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    plan = study()
    require_fit_node(plan, plan.of_kind("sft")[0])
    assert "so this job runs on its CPUs" in caplog.text


def test_training_does_not_start_where_vllm_could_not_compile(monkeypatch):
    install_vllm(monkeypatch)
    program("nvidia-smi", "echo 580.65")
    torch_sees(monkeypatch, CUDA | {"cards": ["A100"]})
    monkeypatch.setenv("CC", "no-such-compiler")
    plan = with_data(study(models={"tiny": {"source": "tiny-random", "dtype": "bfloat16"}}, **VLLM))
    with pytest.raises(TomflowError, match="Triton needs a C compiler"):
        preflight(plan)
    layout.SUBMITTED.touch()
    preflight(plan)
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.raises(TomflowError, match="Ask the administrators for gcc"):
        require_fit_node(plan, plan.of_kind("sft")[0])
    monkeypatch.setenv("CC", program("compiler", "exit 0"))
    require_fit_node(plan, plan.of_kind("sft")[0])


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_a_real_compiler_finds_whether_pythons_headers_are_there(monkeypatch, tmp_path):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setattr(sysconfig, "get_paths", lambda scheme: {"include": str(tmp_path)})
    assert f"{tmp_path} has no Python.h" in Compiler.seen(vllm=False).problem
    (tmp_path / "Python.h").touch()
    assert Compiler.seen(vllm=False).problem is None


@pytest.mark.parametrize(
    ("model", "rest", "reason"),
    [
        ({}, {}, None),
        ({"trained": True}, {}, "`trained: false`"),
        ({}, {"probing": {"tasks": {"b": {"benchmark": "implicature", "label": "meaning"}}}}, "neither probe nor"),
        ({}, {"inference": {"engine": "vllm"}}, "does not run in vLLM"),
        ({"format": "chat"}, {}, "`format: plain`"),
        ({"dtype": "float16"}, {}, "overflow in float16"),
    ],
)
def test_check_says_what_an_encoder_decoder_cannot_do(tiny, capsys, monkeypatch, model, rest, reason):
    monkeypatch.setenv("SLURM_CONF", os.devnull)
    shutil.copytree(tiny.base.path, "t5")
    Path("t5/config.json").write_text(json.dumps({"model_type": "t5", "is_encoder_decoder": True, "d_model": 64}))
    models = {"flan": {"source": "./t5", "trained": False, **model}, "tiny": {"source": "tiny-random"}}
    assert check_study(study(models=models, **rest)) == (not reason)
    said = capsys.readouterr().out
    assert ("is valid" in said) == (not reason)
    if reason:
        assert "PROBLEM: params.yaml: models.flan cannot run. The model ./t5 (t5) is an encoder-decoder, " in said
        assert reason in said
