import hashlib
import json
import shutil
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import peft
import pytest
import torch
from pydantic import ValidationError
from transformers import AutoTokenizer

import references
from outside_adapters import configure, lora, rewrite, saved
from small_studies import make
from studies import run
from tomflow.commands.check import check_study
from tomflow.runtime.planning import make_plan
from tomflow.runtime.preflight import preflight
from tomflow.steps.data.adapters import adapter_problems, outside_weights
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.study.schema import Study
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_models.engine import LocalEngine
from tomflow_models.resident import Resident
from tomflow_models.settings import InferenceSettings

PROMPT = "Sam puts the ball in the box, and Ann moves it to the basket. Where is it?"
OPTIONS = [" the box", " the basket"]
REQUEST = Request(request_id="where", mode="choice", prompt=PROMPT, candidates=OPTIONS)
TARGETS = {"task_type": "CAUSAL_LM", "target_modules": ["v_proj", "down_proj"]}
TABLES = ["embed_tokens", "lm_head"]


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def tied(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tied") / "base"
    return references.architecture(tiny, folder, "llama", tie_word_embeddings=True).base.path


def study_of(base, rest=None, **model):
    models = {"mine": {"source": str(base), "adapter": "./adapter"} | model}
    return {"name": "s", "models": models, "benchmarks": {"implicature": {"stories": 2}}} | (rest or {})


def planned(base, rest=None, **model):
    return make_plan(Study.model_validate(study_of(base, rest, **model)))


def problems(plan):
    return list(adapter_problems(plan, [job for job in plan.pending() if job.loads_model]))


def checkpoint(plan):
    return checkpoint_of(make(plan, "model"), plan.jobs["mine.base.replies"])


def logprobs(loaded, resident=None, engine="transformers"):
    with closing(LocalEngine(loaded, InferenceSettings(engine=engine), resident=resident)) as local:
        return next(iter(list(local.answer([REQUEST])))).logprobs


def expected(model, folder, chat=False):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if chat:
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": PROMPT}], tokenize=False, add_generation_prompt=True
        )
        ids = [tokenizer(text + each, add_special_tokens=False).input_ids for each in ("", *map(str.strip, OPTIONS))]
    else:
        ids = [tokenizer(PROMPT + each).input_ids for each in ("", *OPTIONS)]
    return [references.logprob(model, whole, len(ids[0])) for whole in ids[1:]]


PLAIN = {
    "two targets, with dropout": (lora(lora_dropout=0.5), {}),
    "patterns": (lora(rank_pattern={"v_proj": 2}, alpha_pattern={"layers.1.self_attn.q_proj": 32}), {}),
    "rsLoRA on one layer": (lora(use_rslora=True, layers_to_transform=[1]), {}),
    ".bin": (lora(), {"safe_serialization": False}),
}
OTHERS = {
    "DoRA": (lora(use_dora=True), {}),
    "modules_to_save": (lora(modules_to_save=["norm", "lm_head"]), {}),
    "a bias": (lora(lora_bias=True), {}),
    "the head": (lora(target_modules=["lm_head"]), {"save_embedding_layers": False}),
    "the embeddings": (lora(target_modules=["embed_tokens", "q_proj"]), {}),
    "new tokens": (lora(), {"chatml": True}),
    "new tokens, trained": (lora(modules_to_save=TABLES), {"chatml": True}),
    "new tokens, with LoRA": (lora(target_modules=TABLES), {"chatml": True}),
    "some tokens": (lora(trainable_token_indices=list(range(3, 300))), {}),
    "IA3": (peft.IA3Config(**TARGETS, feedforward_modules=["down_proj"]), {}),
    "LoHa": (peft.LoHaConfig(**TARGETS), {}),
    "LoKr": (peft.LoKrConfig(**TARGETS), {}),
}
VARIANTS = PLAIN | OTHERS


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("variant", "is_tied"),
    [
        *((name, False) for name in ("patterns", "new tokens", "new tokens, trained")),
        *(pytest.param(name, True, marks=pytest.mark.slow) for name in VARIANTS),
    ],
)
def test_each_kind_of_adapter_gives_what_it_gave_in_peft_and_leaves_no_trace(tiny, tied, variant, is_tied):
    base, (config, options) = tied if is_tied else tiny.base.path, VARIANTS[variant]
    trained, chat = saved(base, Path("adapter"), config, **options), "chatml" in options
    plan = planned(base, format="chat" if chat else "plain")
    assert problems(plan) == []
    loaded = checkpoint(plan)
    resident = Resident([loaded.adapter])
    for _ in range(2):
        found = logprobs(loaded, resident)
        assert found == pytest.approx(expected(trained, "adapter" if chat else base, chat), abs=1e-4)
    in_vllm = problems(planned(base, {"inference": {"engine": "vllm"}}))
    assert ["vLLM would not apply" in each for each in in_vllm] == ([] if variant in PLAIN else [True])


@pytest.mark.vllm
@pytest.mark.usefixtures("cpu_build")
def test_vllm_gives_what_peft_gave_for_each_kind_that_it_is_allowed(tiny):
    cases = []
    for number, (config, options) in enumerate(PLAIN.values()):
        trained = saved(tiny.base.path, Path(f"a{number}"), config, **options)
        cases.append((checkpoint(planned(tiny.base.path, adapter=f"./a{number}")).adapter, trained))
    bare = expected(references.load(tiny), tiny.base.path)
    with closing(Resident([adapter for adapter, _ in cases])) as resident:
        for adapter, trained in cases:
            wanted = expected(trained, tiny.base.path)
            assert wanted != pytest.approx(bare, abs=0.1)
            assert logprobs(type(tiny)(tiny.base, adapter), resident, "vllm") == pytest.approx(wanted, abs=1e-2)


def renamed(old, new):
    return lambda folder: rewrite(folder, lambda tensors: {k.replace(old, new): v for k, v in tensors.items()})


def with_more_tokens(folder):
    tokenizer = AutoTokenizer.from_pretrained(json.loads((folder / "adapter_config.json").read_text())[BASE])
    tokenizer.add_tokens(["<new>"])
    tokenizer.save_pretrained(folder)


def with_one_table(folder):
    rewrite(folder, lambda tensors: tensors | {"base_model.model.model.embed_tokens.weight": torch.ones(500, 64)})


BASE = "base_model_name_or_path"
FAULTS = {
    "8 of its 8 tensors match no module": renamed("base_model.model.", "module.base_model.model."),
    "4 of its 8 tensors match no module": renamed("layers.1", "layers.7"),
    "lacks 4 tensors": lambda folder: configure(folder, target_modules=["q_proj", "v_proj", "k_proj"]),
    "lacks base_model.model.lm_head": lambda folder: configure(folder, modules_to_save=["lm_head"]),
    "size mismatch": lambda folder: configure(folder, r=8),
    "c_attn": lambda folder: configure(folder, target_modules=["c_attn"]),
    "peft_type PREFIX_TUNING": lambda folder: configure(folder, peft_type="PREFIX_TUNING"),
    "task_type SEQ_CLS": lambda folder: configure(folder, task_type="SEQ_CLS"),
    "init_lora_weights: pissa": lambda folder: configure(folder, init_lora_weights="pissa"),
    "alora_invocation_tokens": lambda folder: configure(folder, alora_invocation_tokens=[5]),
    "sets `use_next_years_lora`": lambda folder: configure(folder, use_next_years_lora=True),
    "cannot be read": lambda folder: (folder / "adapter_model.safetensors").write_text("version https://git-lfs"),
    "not a JSON object": lambda folder: (folder / "adapter_config.json").write_text("{"),
    "but embeddings for only": with_more_tokens,
    "only one of the two tables": with_one_table,
}


@pytest.fixture(scope="module")
def sound(tiny, tmp_path_factory):
    saved(tiny.base.path, folder := tmp_path_factory.mktemp("sound"))
    return folder


@pytest.fixture
def adapter(sound):
    return shutil.copytree(sound, Path("adapter"))


@pytest.mark.parametrize("cause", FAULTS)
def test_an_adapter_that_would_not_be_applied_whole_is_refused_with_the_cause(tiny, adapter, cause):
    FAULTS[cause](adapter)
    (problem,) = problems(planned(tiny.base.path))
    assert problem.startswith("params.yaml: models.mine cannot run.")
    assert cause in problem


def test_check_and_a_run_both_refuse_it(adapter, capsys):
    renamed("layers", "blocks")(adapter)
    plan = planned("tiny-random")
    assert not check_study(plan)
    assert "match no module" in capsys.readouterr().out
    with pytest.raises(TomflowError, match="match no module"):
        preflight(make(plan, "model", "items", "requests"))


def test_it_enters_fingerprints_and_the_cache_by_content(tiny, adapter):
    def identity(folder):
        plan = planned(tiny.base.path, adapter=folder)
        return plan.jobs["mine.base.replies"].fingerprint, LocalEngine(checkpoint(plan), InferenceSettings()).identity

    first, moved = identity("./adapter"), shutil.copytree(adapter, Path("checkpoint-500"))
    for name in ("optimizer.pt", "trainer_state.json", "README.md"):
        (moved / name).write_text("what a trainer keeps")
    assert identity("./checkpoint-500") == first
    stale = planned(tiny.base.path)
    configure(adapter, lora_alpha=64)
    assert set(identity("./adapter")).isdisjoint(first)
    with pytest.raises(TomflowError, match="has changed since this run was planned"):
        checkpoint(stale)


def test_no_arm_trains_it_and_check_says_so(tiny, adapter, capsys):
    training = {"training": {"sft": {"examples": 8}, "arms": {"tom": {"data": "belief_basics"}}}}
    study = study_of("tiny-random", training)
    with pytest.raises(ValidationError, match="no model to train"):
        Study.model_validate(study)
    study["models"]["bare"] = {"source": "tiny-random"}
    plan = make_plan(Study.model_validate(study))
    assert [job.name for job in plan.of_kind("sft")] == ["bare.tom.seed0"]
    assert outside_weights(plan.jobs["mine.model"]) == 2 * 4 * ((64 + 64) + (64 + 32))
    assert check_study(plan)
    said = capsys.readouterr().out
    assert "no arm trains it" in said
    assert f"names {tiny.base.path} as its base" in said
    with pytest.raises(ValidationError, match="does not train"):
        planned(tiny.base.path, trained=True)


def test_a_folder_in_the_wrong_place_is_told_where_it_belongs(tiny, adapter):
    with pytest.raises(TomflowError, match=r"write `adapter: \./adapter`"):
        planned("./adapter", adapter=None)
    with pytest.raises(TomflowError, match="is a whole model"):
        planned(tiny.base.path, adapter=str(tiny.base.path))
    for step in (1000, 500):
        shutil.copytree(adapter, f"run/checkpoint-{step}")
    with pytest.raises(TomflowError, match="checkpoint-500, checkpoint-1000"):
        planned(tiny.base.path, adapter="./run")


FROM_THE_HUB = """
import json, os, shutil, sys
from pathlib import Path
from huggingface_hub import constants
from small_studies import make
from tomflow.commands.fetch import fetch_study
from tomflow.runtime.loading import ModelFacts
from tomflow.runtime.planning import make_plan
from tomflow.steps.data.adapters import adapter_problems
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.study.schema import Study

def planned(**changes):
    study = json.loads(sys.argv[1])
    study["models"]["mine"] |= changes
    return make_plan(Study.model_validate(study))

fetch_study(planned(), Path("mirror"))
constants.HF_HUB_OFFLINE, os.environ["TOMFLOW_MIRROR"] = True, "mirror"
plans = planned(), planned(adapter_on_other_base=True), planned(adapter="lab/absent")
found = [list(adapter_problems(plan, plan.of_kind("replies"))) for plan in plans]
plan = make(plans[1], "model")
folder = checkpoint_of(plan, plan.jobs["mine.base.replies"]).adapter.path
found += [plan.jobs["mine.model"].facts(ModelFacts).described, sorted(path.name for path in folder.iterdir())]
Path("found.json").write_text(json.dumps(found))
"""


@pytest.mark.slow
def test_a_hub_adapter_is_fetched_pinned_to_its_commit_and_then_serves_offline(tiny, adapter, tmp_path):
    configure(adapter, **{BASE: "lab/model-instruct"})
    for name in ("adapter_model.bin", "optimizer.pt"):
        (adapter / name).write_text("not wanted")
    repositories = {"model": (tiny.base.path, "a" * 40), "tuned": (adapter.absolute(), "b" * 40)}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            folder, commit = repositories[path.partition("/lab/")[2].partition("/")[0]]
            files = {each.name: each.read_bytes() for each in folder.iterdir()}
            rows = [{"type": "file", "path": k, "size": len(v), "oid": sha(v)} for k, v in files.items()]
            listed = json.dumps(rows if "/tree/" in path else {"id": "lab/x", "sha": commit}).encode()
            body = files[path.rpartition("/")[2]] if "/resolve/" in path else listed
            self.send_response(200)
            for name, value in {"ETag": sha(body), "X-Repo-Commit": commit, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    def sha(content):
        return hashlib.sha1(content).hexdigest()

    study = json.dumps(study_of("lab/model", adapter="lab/tuned", adapter_revision="v1"))
    script = f"import sys; sys.path.append({str(Path(references.__file__).parent)!r}){FROM_THE_HUB}"
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        online = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        run(tmp_path, sys.executable, "-c", script, study, HF_HOME=tmp_path / "hub", **online)
        hub.shutdown()
    (other_base,), allowed, (absent,), described, files = json.loads(Path("found.json").read_text())
    assert "was trained on lab/model-instruct, and not on lab/model" in other_base
    assert allowed == []
    assert "The adapter lab/absent at v1 is not in the Hub cache" in absent
    assert described == f"lab/model@{'a' * 40} with the adapter lab/tuned@{'b' * 40}"
    assert files == ["adapter_config.json", "adapter_model.safetensors"]
