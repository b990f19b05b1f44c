import json
from contextlib import closing
from dataclasses import replace

import polars as pl
import pytest

import references
import tomflow
from studies import edit, new_study, one, run
from tomflow_benchmarks import prompts
from tomflow_benchmarks.settings import Asking
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_core.tables import read_table
from tomflow_models.engine import LocalEngine
from tomflow_models.settings import InferenceSettings
from tomflow_models.transformers_backend import TransformersBackend
from tomflow_models.vllm_backend import engine_arguments
from tomflow_models.vllm_environment import vllm_python
from tomflow_synth import belief_basics

REQUESTS = [
    request
    for style in ("letters", "text")  # Options of one token, and of several.
    for request in prompts.requests(
        style,
        belief_basics.generate(2, "test"),
        Asking(modes=["choice", "generate"], options=style, max_tokens=12),
        plain=True,
    )
]


@pytest.fixture(autouse=True)
def cpu_build(monkeypatch):
    monkeypatch.setenv("VLLM_CPU_KVCACHE_SPACE", "1")
    monkeypatch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
    monkeypatch.setenv("VLLM_CPU_OMP_THREADS_BIND", "nobind")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("VLLM_HOST_IP", "127.0.0.1")


def assert_agrees_with_transformers(engine, checkpoint):
    expected = {reply.request_id: reply for reply in LocalEngine(checkpoint, InferenceSettings()).answer(REQUESTS)}
    replies = list(engine.answer(REQUESTS))
    assert len(replies) == len(REQUESTS)
    for reply in replies:
        other = expected[reply.request_id]
        assert reply.logprobs == pytest.approx(other.logprobs, abs=1e-3)
        assert (reply.text, reply.cut_off) == (other.text, other.cut_off)


@pytest.mark.vllm
def test_the_smoke_study_gives_the_same_replies_through_either_engine(tmp_path):
    study = new_study(tmp_path / "study")
    edit(study, {"probing": None, "tracking.mlflow": False})  # Neither uses an engine.
    edit(study, {"benchmarks.repeated_games": {"sets": 6, "rounds": 3}})
    replies, scores = {}, {}
    for engine in ("transformers", "vllm"):
        edit(study, {"inference.engine": engine})
        run(study, "snakemake", "--cores", "1", "all")
        scores[engine] = tomflow.load_results(study).scores
        run(study, "tomflow", "prune", "--yes")
        folders = sorted(study.glob("results/infer/*"))
        replies[engine] = [row for f in folders for row in read_table(one(f, "*/replies.parquet")).to_dicts()]
    assert len(folders) == 3  # The base model, SFT and DPO.
    assert sum("vLLM 0.32.0" in log.read_text() for log in study.glob("logs/*/*.log")) == 4  # And the judge.
    for ours, theirs in zip(*replies.values(), strict=True):
        assert theirs["logprobs"] == pytest.approx(ours["logprobs"], abs=1e-3)
        assert (theirs["text"], theirs["cut_off"]) == (ours["text"], ours["cut_off"])
    shares = pl.col("metric").str.contains("gold_share")
    assert scores["vllm"].remove(shares).equals(scores["transformers"].remove(shares))
    ours, theirs = (table.filter(shares)["value"].to_list() for table in scores.values())
    assert ours
    assert theirs == pytest.approx(ours, abs=1e-3)


@pytest.mark.vllm
def test_tensor_parallelism_agrees_with_transformers(tiny, tmp_path):
    adapted = references.with_random_adapter(tiny, tmp_path, 1)
    with closing(LocalEngine(replace(adapted, gpus=2), InferenceSettings(engine="vllm"))) as engine:
        assert_agrees_with_transformers(engine, adapted)


@pytest.mark.vllm
def test_vllm_accepts_the_arguments_for_fp8(tiny, encoder, tmp_path):
    """Its kernels need a GPU, so this is as far as the CPU build goes."""
    arguments = json.dumps(engine_arguments(replace(tiny, quantization="fp8"), encoder, 100))
    script = "import json, vllm; print(vllm.EngineArgs(**json.loads(input())).create_model_config().quantization)"
    assert run(tmp_path, vllm_python(), "-c", script, typed=arguments).stdout.splitlines()[-1] == "fp8_per_tensor"


@pytest.mark.vllm
def test_adapters_above_rank_16_agree_with_transformers_one_after_another(tiny, tmp_path):
    first, second = (references.with_random_adapter(tiny, tmp_path / str(n), n, rank=24) for n in (1, 2))
    with closing(LocalEngine(first, InferenceSettings(engine="vllm"))) as engine:
        assert_agrees_with_transformers(engine, first)
        draws = [
            REQUESTS[1].model_copy(update={"request_id": str(n), "temperature": 1.0, "sample": n}) for n in range(3)
        ]
        once, again = ([reply.text for reply in engine.answer(draws)] for _ in range(2))
        assert (len(set(once)), again) == (3, once)
        engine._backend.use_adapter(second.adapter)
        assert_agrees_with_transformers(engine, second)
        with pytest.raises(TomflowError, match="does not change the model's output"):
            engine._backend.use_adapter(references.with_random_adapter(tiny, tmp_path / "0", 3, spread=0).adapter)


def test_growing_prompts_seldom_restart_it(tiny, monkeypatch):
    starts = []

    def start(checkpoint, encoder, longest, gpu_memory):
        starts.append(longest)
        return TransformersBackend(checkpoint, encoder, 2048)

    monkeypatch.setattr("tomflow_models.vllm_backend.VllmBackend", start)
    engine = LocalEngine(tiny, InferenceSettings(engine="vllm"))
    for words in range(20, 60, 4):
        list(engine.answer([Request(request_id="r", mode="choice", prompt="so " * words, candidates=["a"])]))
    assert starts == [starts[0], 2 * starts[0], 4 * starts[0]]


def test_a_missing_environment_says_how_to_install_it(tiny, monkeypatch):
    monkeypatch.setenv("TOMFLOW_VLLM_PYTHON", "/no/such/python")
    with pytest.raises(TomflowError, match="Run `make vllm`"):
        list(LocalEngine(tiny, InferenceSettings(engine="vllm")).answer(REQUESTS))
