"""What `tomflow check` forecasts, against transformers' own models and against a real run."""

import json
import re
import tarfile
from pathlib import Path

import pytest

from every_step import STUDY
from invoking import write_lines
from services import service
from small_studies import make, planned
from studies import edit
from tomflow.commands.check import check_study
from tomflow.commands.forecast import Forecast
from tomflow.commands.gpu_memory import card_of, kept_for_gradients, memory_lines
from tomflow.commands.hours import hours_lines
from tomflow.commands.shapes import shape_of
from tomflow.commands.sizes import size_on_disk
from tomflow.runtime.planning import load_plan, make_plan
from tomflow.runtime.runner import run_job
from tomflow.study.schema import Study
from tomflow.study.site import Site
from tomflow_models import tiny

LLAMA = {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "num_attention_heads": 32}
LLAMA |= {"num_key_value_heads": 8, "vocab_size": 128256, "hidden_act": "silu", "tie_word_embeddings": False}
ARMS, TEST = {"mine": {"data": "train.jsonl"}}, {"test": {"source": "test.jsonl", "modes": ["generate"]}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shutil.which", lambda _: None)
    write_test(8)
    write_lines(Path("train.jsonl"), [{"prompt": f"{n} " + "so " * 20, "completion": "So."} for n in range(10, 26)])


def write_test(stories, **more):
    rows = [{"story": f"Story {n}.", "question": "Why?", "answer": "a lie", **more} for n in range(100, 100 + stories)]
    write_lines(Path("test.jsonl"), rows)


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "family", ["llama", "qwen2", "qwen3", "gemma2", "gemma3", "gpt2", "phi3", "mixtral", "qwen3_moe"]
)
def test_the_weights_are_those_of_transformers_own_model(family):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    config = AutoConfig.for_model(family)
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)
    weights = sum(each.numel() for name, each in model.named_parameters() if "vision" not in name)
    shape = shape_of(json.loads(config.to_json_string()))
    assert shape.linear_weights + shape.embedding_weights == pytest.approx(weights, rel=0.01)


@pytest.mark.lengthy
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_what_a_layer_keeps_for_its_gradients_is_what_torch_saves(dtype):
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, LlamaConfig

    sizes = {"hidden_size": 128, "intermediate_size": 448, "num_attention_heads": 4, "num_key_value_heads": 1}
    dtype = getattr(torch, dtype)

    def saved(layers, tokens):
        base = AutoModelForCausalLM.from_config(
            LlamaConfig(**sizes, num_hidden_layers=layers, vocab_size=8), dtype=dtype
        )
        model, kept = get_peft_model(base, LoraConfig(r=1, target_modules="all-linear")), {}

        def keep(tensor):
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

        with torch.autograd.graph.saved_tensors_hooks(keep, print), torch.autocast("cpu", enabled=dtype.itemsize == 2):
            model(torch.zeros(1, tokens, dtype=torch.long), use_cache=False)
        return sum(storage.nbytes() for storage in kept.values())

    measured = (saved(2, 16) - saved(2, 8) - saved(1, 16) + saved(1, 8)) / 8
    shape = shape_of(sizes | {"num_hidden_layers": 1})
    assert kept_for_gradients(shape, dtype.itemsize) == pytest.approx(measured, rel=0.05)


def memory(card=None, model=None, sft=None, **rest):
    """For Llama-3-8B's shape, on prompts of 1,000 tokens."""
    write_lines(Path("train.jsonl"), [{"prompt": f"{n} " + "the " * 1000, "completion": "So."} for n in range(8)])
    models = {"llama": {"source": "tiny-random", "dtype": "bfloat16", **(model or {})}}
    plan = planned(ARMS, TEST, {"sft": {"examples": "all", **(sft or {})}}, models=models, **rest)
    plan = plan.model_copy(update={"site": Site.model_validate({"gpu_jobs": {"gpu_type": card}})})
    return "\n".join(memory_lines(plan, Forecast(plan, {"llama.model": LLAMA})))


def gigabytes(text, work):
    return float(re.search(rf"llama, {work}: ([\d.]+) GB", text)[1])


def test_each_kind_of_job_is_held_against_the_sites_card():
    assert "no GPU has checked" in (unknown := memory())
    assert "set `gpu_memory_gb`" in unknown
    assert 16.06 < gigabytes(unknown, "replies") < 20 < 60 < gigabytes(unknown, "sft") < 90
    assert re.search(r"sft: .* of 40 GB, so it will take smaller passes", halving := memory("a100"))
    assert "WARNING" not in halving
    assert "may not fit a card of 40 GB (sft)" in memory("a100", {"training": {"gpus": 2}})
    assert "smaller passes" not in memory("a100", sft={"gradient_checkpointing": True})
    assert re.findall(r"may not fit a card of 16 GB \((\w+)", memory("t4")) == ["sft", "replies"]
    small = {"training": {"quantization": "nf4"}, "inference": {"quantization": "nf4"}}
    assert "WARNING" not in memory("t4", small, {"gradient_checkpointing": True})


def test_vllm_must_fit_its_share_of_the_card():
    def warns(model=None, **settings):
        return "(replies with vLLM)" in memory("l40s", model, inference={"engine": "vllm", **settings})

    assert (warns(), warns(gpu_memory=0.3), warns({"inference": {"gpus": 2}}, gpu_memory=0.3)) == (False, True, False)


def test_grpo_and_its_vllm_divide_one_card():
    def warned(share):
        stages = {"grpo": {"examples": 8, "engine": "vllm", "gpu_memory": share, "gradient_checkpointing": True}}
        models = {"llama": {"source": "tiny-random", "dtype": "bfloat16"}}
        plan = planned({"tom": {"data": "belief_basics"}}, TEST, stages | {"sft": {"examples": 8}}, models=models)
        plan = plan.model_copy(update={"site": Site.model_validate({"gpu_jobs": {"gpu_type": "h100"}})})
        lines = memory_lines(plan, Forecast(plan, {"llama.model": LLAMA}))
        return re.findall(r"may not fit a card of 80 GB \((.*?)\)", "\n".join(lines))

    assert (warned(0.2), warned(0.4), warned(0.8)) == (["grpo's vLLM"], [], ["grpo"])


@pytest.mark.parametrize(
    ("general", "own", "expected"),
    [
        ({"gpu_type": "a100"}, {}, 40),
        ({"gpu_type": "A100-SXM4-80GB"}, {}, 80),
        ({"gpu_type": "nvidia_h100_80gb_hbm3_1g.10gb"}, {}, 10),
        ({"gpu_type": "rtx4090"}, {}, 24),
        ({"gres": "gpu:l40s"}, {}, 48),
        ({"gpu_type": "a10g"}, {"gpu_memory_gb": 22}, 22),
        ({"gpu_memory_gb": 32}, {"gpu_type": "h200"}, 141),
        ({"gpu_memory_gb": 32}, {"gpu_type": "fast"}, None),
    ],
)
def test_a_cards_memory_is_stated_or_read_from_its_name(general, own, expected):
    assert card_of(Site.model_validate({"gpu_jobs": general, "models": {"m": own}}), "m") == expected


@pytest.mark.parametrize("config", ["{}", '{"hidden_size": "wide", "text_config": null}'])
def test_a_model_without_sizes_is_named_and_the_rest_is_forecast(config, capsys):
    tiny.build_tiny_model(Path("odd"))
    Path("odd/config.json").write_text(config)
    check_study(planned(ARMS, TEST, models={"odd": {"source": "./odd"}, "tiny": {"source": "tiny-random"}}))
    output = capsys.readouterr().out
    assert "The sizes of odd could not be read from its config.json" in output
    assert ("  tiny, sft: " in output, "  odd, sft: " in output) == (True, False)


@pytest.mark.lengthy
def test_the_disk_and_the_hours_against_a_real_run():
    def plan_of(**sft):
        stages = {"sft": {"examples": 8, "epochs": 1, "batch_size": 2, "checkpoints": [1, 2], "save_steps": 1} | sft}
        probing = {"stages": ["sft"], "tasks": {"belief": {"benchmark": "belief_basics", "label": "belief"}}}
        training = stages | {"lora": {"rank": 64}, "curves": ["test"]}
        return planned(ARMS, TEST | {"belief_basics": {"stories": 8}}, training, probing=probing)

    plan = plan_of()
    disk = Forecast(plan, {"tiny.model": tiny.SHAPE}).disk()
    make(plan, "model", "items", "examples", "requests", "sft", "states", "baseline_states", "replies")
    assert disk.adapters == pytest.approx(size_on_disk(Path("results/train")), rel=0.03)
    assert disk.states == pytest.approx(sum(path.stat().st_size for path in Path().glob("results/*/*/*/*.npy")), 0.01)
    assert disk.calls == pytest.approx(size_on_disk(Path("work/cache")), rel=0.3)

    stamp(plan.of_kind("sft")[0], seconds=600)
    assert "tiny, sft: 10 to 40 minutes for 1 job, by 1 job on" in hours(plan_of(examples=16, epochs=2))
    assert "  tiny, states: " in hours(plan_of(examples=16))
    assert "has run, and the data is here: tiny's sft, tiny's probes, tiny's baselines." in hours(plan_of(batch_size=4))

    def interrupt(step, *_):
        if step == 4:
            state.append(size_on_disk(Path("work/train")))
            raise KeyboardInterrupt

    (other,), state = (plan := plan_of(learning_rate=0.1)).of_kind("sft"), []
    with pytest.raises(KeyboardInterrupt):
        run_job(plan, other, interrupt)
    # It then holds two saved states and two early adapters, of the three and three that it may.
    assert state[0] == pytest.approx(disk.while_training * 8 / 12, rel=0.1)
    make(plan, "sft")
    assert "10 to 20 minutes for 1 job, by 1 job on" in hours(plan_of(epochs=2)), "a resumed job's time is left out"


def stamp(job, hardware=(), **fields):
    """As if it had run so."""
    manifest = json.loads(job.manifest.read_text())
    manifest["hardware"].update(hardware)
    job.manifest.write_text(json.dumps(manifest | fields))


def hours(plan, **site):
    plan = plan.model_copy(update={"site": Site.model_validate({"gpu_jobs": site})})
    return "\n".join(hours_lines(plan, Forecast(plan, {})))


def untrained(benchmarks, **rest):
    study = {"name": "small", "models": {"tiny": {"source": "tiny-random"}}, "benchmarks": benchmarks}
    return make_plan(Study.model_validate(study | rest))


def hosted(server, *names):
    models = {name: {"source": name, "api": {"base_url": server.url, "reasoning_tokens": 100}} for name in names}
    grading = {"judge": models.pop("judge")} if "judge" in models else {}
    return untrained(TEST, models=models, grading=grading)


def test_a_hosted_models_tokens_are_those_that_it_is_sent(capsys):
    write_test(8, rubric="2: a lie")
    with service(lambda call: "Score: 2" if call.body["model"] == "judge" else "word" * 32) as server:
        plan = hosted(server, "one", "judge")
        check_study(plan)
        make(plan, "model", "items", "requests", "replies", "judgments")
    output = capsys.readouterr().out
    for name, model in (("one", "one"), ("grading.judge", "judge")):
        found = re.search(rf"hosted {name} takes about (\S+) input tokens, and at most (\S+) output tokens", output)
        calls = [call for call in server.calls if call.body["model"] == model]
        assert [int(each.replace(",", "")) for each in found.groups()] == [
            pytest.approx(sum(len(call.prompt) for call in calls) / 4, rel=0.1),
            sum(call.body["max_completion_tokens"] for call in calls),
        ]


def test_hours_come_from_the_calls_that_the_same_model_really_made():
    def run(stories, seconds):
        write_test(stories)
        (job,) = make(hosted(server, "one"), "model", "items", "requests", "replies").of_kind("replies")
        stamp(job, seconds=seconds)

    with service(lambda _: "A") as server:
        assert hours(hosted(server, "one")).startswith("Hours are forecast once a job")
        run(8, 100 + 8 * 10)
        write_test(80)
        assert "one, replies: 3 to 30 minutes for 1 job, by 1 job on its service" in hours(hosted(server, "one"))
        run(4, 1)  # All from the cache.
        run(10, 100 + 2 * 10)
        write_test(80)
        text = hours(hosted(server, "one", "other"))
    assert "one, replies: 15 minutes for 1 job, by 2 jobs" in text
    assert "the data is here: other's replies." in text


@pytest.mark.lengthy
def test_hours_on_two_kinds_of_card_are_never_mixed():
    def plan_of(stories):
        write_test(stories)
        return untrained({"test": TEST["test"] | {"max_tokens": stories}})

    for stories, seconds, card in ((1, 10, "NVIDIA H100 80GB HBM3"), (2, 50, "Tesla T4")):
        (job,) = make(plan_of(stories), "model", "items", "requests", "replies").of_kind("replies")
        stamp(job, seconds=seconds, hardware={"gpu": card})
    assert re.search(r": 10 to \d+ seconds .* on NVIDIA H100 80GB HBM3$", hours(plan_of(3), gpu_type="h100"))
    assert hours(plan_of(3), gpu_type="a100").endswith("by 1 job on Tesla T4, which is not the site's a100")


@pytest.mark.lengthy
def test_the_first_releases_manifests_time_a_further_seed(capsys):
    with tarfile.open(STUDY.with_name("first-release.tar.xz")) as archive:
        archive.extractall(filter="data")
    edit(Path(), {"training.seeds": [0, 1, 7]})
    check_study(load_plan())
    memory, time = capsys.readouterr().out.split("GPU memory on each card")[1].split("Time, roughly")
    for kind in ("sft", "dpo", "grpo", "replies", "judgments"):
        assert (f", {kind}: " in memory, f", {kind}: " in time) == (True, True)
