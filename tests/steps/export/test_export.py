"""An export is loaded by the code of its own model card, and compared with the replies that its study stored."""

import json
import re
import shutil
import tarfile
import zlib
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest
from huggingface_hub import constants

import references
from chat_models import FAMILIES, chat_model
from every_step import STUDY as EVERY_STEP
from invoking import tomflow
from outside_adapters import lora, saved
from services import service
from small_studies import make
from studies import edit
from tomflow.runtime.planning import load_plan
from tomflow.runtime.runner import run_job
from tomflow.steps.data.adapters import adapter_notes
from tomflow.steps.export import description
from tomflow.steps.export.checkpoints import asking_job, find_checkpoint, stored_checkpoint
from tomflow_core.errors import TomflowError
from tomflow_core.records import Reply, Request
from tomflow_core.store import hash_files
from tomflow_core.tables import read_records, read_table
from tomflow_models.encoding import Encoder

COMMIT = "c" * 40
STUDY = """
name: out
models:
  tiny: {source: tiny-random}
  chat: {source: ./bases/chat, format: chat, system_prompt: "Be *brief*.\\n```"}
  packed: {source: lab/model, inference: {quantization: nf4}}
  half: {source: tiny-random, dtype: bfloat16}
  theirs: {source: ./bases/tied, adapter: ./theirs, format: chat}
training:
  lora: {rank: 2}
  sft: {examples: 8, batch_size: 4, accumulation: 1, epochs: 1, learning_rate: 2e-2, checkpoints: [1]}
  dpo: {examples: 4, batch_size: 4, accumulation: 1, epochs: 1, learning_rate: 2e-2}
  grpo: {examples: 2, batch_size: 2, samples: 2, max_tokens: 12, format: answer, learning_rate: 2e-2}
  arms:
    tom: {data: belief_basics}
    all: {data: belief_basics, dpo: false, grpo: none, settings: {method: full, sft: {learning_rate: 1e-3}}}
benchmarks:
  pen: {source: ./pen.csv, modes: [choice], options: text}
  hidden: {source: ./private/plums.csv, private: true, modes: [choice]}
  metaphors: {stories: 2, max_tokens: 2}
grading:
  judge: {source: tiny-random, format: chat}
  min_label_probability: 0
"""
PEN = (
    "id,story,question,option_a,option_b,answer\n"
    "pen,Mia puts her pen in the drawer and leaves. Leo moves the pen to the shelf.,"
    "Where will Mia look for her pen?,drawer,shelf,drawer\n"
    "cup,Ben hides a cup under the bed.,Where is the cup?,bed,sink,bed\n"
)
PLUMS = "story,question,option_a,option_b,answer\n" + "".join(
    f"Kim has {n} plums and hides them all.,Who knows?,Kim,Lee,Kim\n" for n in range(3)
)


TRAINED = [
    "tiny.tom.sft.step1",
    "tiny.tom.dpo",
    "tiny.tom.grpo",
    "tiny.all.sft",
    "chat.tom.sft.seed0",
    "packed.tom.sft",
]
OTHERS = ["half.tom.sft", "theirs.base"]


def run_up_to(plan, job):
    for each in plan.up_to(job).jobs.values():
        if not each.manifest.exists():
            run_job(plan, each, lambda *_: None)


@pytest.fixture(scope="module")
def finished(tiny, tmp_path_factory):
    """Only what the tests export has run. The study has moved since, and its Hub model is in a cache of its own."""
    root = tmp_path_factory.mktemp("export")
    shutil.copytree(tiny.base.path, root / "hub/models--lab--model/snapshots" / COMMIT)
    (root / "hub/models--lab--model/refs").mkdir()
    (root / "hub/models--lab--model/refs/main").write_text(COMMIT)
    (root / "models").symlink_to(root / "hub")
    (folder := root / "first" / "private").mkdir(parents=True)
    (folder / "plums.csv").write_text(PLUMS)
    (folder.parent / "pen.csv").write_text(PEN)
    (folder.parent / "params.yaml").write_text(STUDY)
    base = shutil.copytree(tiny.base.path, root / "first/bases/chat")
    tied = references.architecture(tiny, base.with_name("tied"), "llama", tie_word_embeddings=True).base.path
    saved(tied, root / "first/theirs", lora(target_modules=["q_proj", "lm_head"]), chatml=True)
    with pytest.MonkeyPatch.context() as changed:
        changed.setenv("TOMFLOW_MIRROR", str(root))
        changed.setattr(constants, "HF_HUB_CACHE", str(root / "hub"))
        changed.setattr(constants, "HF_HUB_OFFLINE", True)
        # A random model never earns the real reward, and GRPO would have nothing to learn from.
        changed.setattr("tomflow.steps.train.jobs.reward", lambda *given, **_: zlib.crc32(repr(given).encode()) / 2**32)
        with chdir(root / "first"):
            plan = load_plan()
            for label in (find_checkpoint(plan, name) for name in (*TRAINED, *OTHERS)):
                for each in filter(None, [label, label.parent]):
                    run_up_to(plan, asking_job(plan, each))
        yield (root / "first").rename(root / "moved")


@pytest.fixture
def study(finished, monkeypatch):
    monkeypatch.chdir(finished)
    return finished


def by_its_card(folder):
    """What the card's code computes, away from the study."""
    code = "\n".join(re.findall(r"^```python\n(.*?)^```$", (folder / "README.md").read_text(), re.S | re.M))
    found = {}
    with chdir(folder.parent):
        exec(code.replace("path/to/this/folder", str(folder)), found)
    return found


def stored(name):
    """The log-probabilities that the study found for the drawer and the shelf."""
    plan = load_plan()
    job = asking_job(plan, find_checkpoint(plan, name))
    asked = read_records(plan.inputs(job, "requests")["pen"].directory / "requests.parquet", Request)
    (request,) = (each for each in asked if "Mia" in each.prompt)
    replies = {each.request_id: each for each in read_records(job.directory / "replies.parquet", Reply)}
    return dict(zip(map(str.strip, request.candidates), replies[request.request_id].logprobs, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--merge"]], ids=["adapter", "merged"])
@pytest.mark.parametrize("name", TRAINED)
def test_an_export_gives_the_studys_own_log_probabilities(study, tmp_path, name, flags):
    tomflow("export", name, tmp_path / "new/out", *flags)
    wanted = stored(name)["drawer"]
    assert by_its_card(tmp_path / "new/out")["logprob"] == pytest.approx(wanted, abs=1e-3)
    parent = find_checkpoint(load_plan(), name).parent
    assert abs(wanted - stored(parent.name)["drawer"]) > 0.01
    whole = bool(flags) or name == "tiny.all.sft"
    assert (tmp_path / "new/out/adapter_config.json").exists() != whole
    texts = [path for path in (tmp_path / "new/out").iterdir() if path.suffix in (".json", ".md", ".jinja")]
    with_paths = [path.name for path in texts if str(tmp_path.parent) in path.read_text()]
    assert with_paths == ([] if whole or name.startswith("packed") else ["adapter_config.json"])


@pytest.mark.slow
def test_an_adapter_is_exported_without_fetching_the_weights_of_its_base(study, tmp_path, monkeypatch):
    """MLflow registers every adapter so, also in a clone that is only read."""
    cache = shutil.copytree(study.parent / "hub", tmp_path / "hub", ignore=shutil.ignore_patterns("*.safetensors"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.delenv("TOMFLOW_MIRROR")
    tomflow("export", "packed.tom.sft", tmp_path / "out")
    assert (tmp_path / "out/tokenizer.json").exists()
    with pytest.raises(TomflowError, match="lab/model"):
        tomflow("export", "packed.tom.sft", tmp_path / "merged", "--merge")


@pytest.mark.slow
def test_in_16_bits_a_merged_model_keeps_all_of_the_update(study, tmp_path):
    tomflow("export", "half.tom.sft", tmp_path / "adapter")
    tomflow("export", "half.tom.sft", tmp_path / "merged", "--merge")
    adapted, merged = by_its_card(tmp_path / "adapter"), by_its_card(tmp_path / "merged")
    assert str(adapted["model"].dtype) == "torch.bfloat16"
    assert adapted["logprob"] == pytest.approx(stored("half.tom.sft")["drawer"], abs=0.2)  # Rounding in bfloat16.
    widened = references.logprob(adapted["model"].float(), adapted["ids"], adapted["example"]["answer_start"])
    assert merged["logprob"] == pytest.approx(widened, abs=0.01)


@pytest.mark.slow
def test_an_adapter_from_elsewhere_is_merged_with_its_tokenizer_and_its_own_head(study, tmp_path):
    with pytest.raises(TomflowError, match="`--merge` makes a whole model"):
        tomflow("export", "theirs.base", tmp_path / "out")
    tomflow("export", "theirs.base", tmp_path / "out", "--merge")
    found = by_its_card(tmp_path / "out")
    assert found["frame"]["before"] == "<|im_start|>user\n"
    assert found["logprob"] == pytest.approx(stored("theirs.base")["drawer"], abs=1e-3)


@pytest.mark.slow
def test_the_card_has_the_base_the_data_and_the_scores_but_nothing_private_or_withheld(study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study, tmp_path / "study", symlinks=True))
    others = [f"models.{name}" for name in ("tiny", "chat", "half", "theirs")]
    edit(Path(), dict.fromkeys([*others, "training.grpo", "training.arms.all"]))
    run_up_to(plan := load_plan(), plan.of_kind("estimates")[0])
    tomflow("export", "packed.tom.dpo", "out")
    card, config = Path("out/README.md").read_text(), json.loads(Path("out/adapter_config.json").read_text())
    assert (config["base_model_name_or_path"], config["revision"]) == ("lab/model", COMMIT)
    for said in ('base_model: "lab/model"', COMMIT, "### SFT", "### DPO", "belief_basics", "| `lora.rank` | 2 |"):
        assert said in card
    estimates = load_plan().of_kind("estimates")[0].directory
    scores = read_table(estimates / "scores.parquet").filter(checkpoint="packed.tom.dpo.seed0").drop_nulls("value")
    shown = scores.filter(withheld=False)
    assert 0 < len(shown) < len(scores)
    rows = [line.split(" | ") for line in card.partition("## Scores")[2].splitlines() if line.startswith("| ")][1:]
    assert [row[2] for row in rows] == [f"{value:.3f}" for value in shown["value"]]
    assert rows[0][3] == f"{shown['ci_low'][0]:.3f} to {shown['ci_high'][0]:.3f}"
    assert not re.search(r"plums|Kim|\.csv|Early stopping", card)


@pytest.mark.slow
def test_it_overwrites_nothing_and_leaves_nothing_half_written(study, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("keep")
    before = hash_files(study / "results")
    for name, folder, said in (
        ("tiny.tom.sft", tmp_path / "mine", "is no empty folder"),
        ("tiny.tom.sft", tmp_path / "mine/notes.txt", "is no empty folder"),
        ("tiny.tom.sft", "results/mine", "delete files"),
        ("tiny.tom.stf.seed0", tmp_path / "new", r"Did you mean tiny\.tom\.sft\.seed0\?"),
        ("tiny.base", tmp_path / "new", "that the study trained"),
    ):
        with pytest.raises(TomflowError, match=said):
            tomflow("export", name, folder)
    with (
        patch("tomflow.steps.export.package.model_card", side_effect=OSError("full")),
        pytest.raises(OSError, match="full"),
    ):
        tomflow("export", "tiny.tom.sft", tmp_path / "new/deeper")
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "notes.txt"]
    assert hash_files(study / "results") == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tiny.base", "chat.tom.sft", "packed.tom.sft", "tiny.all.sft", "theirs.base"])
def test_answer_asks_a_checkpoint_as_the_study_did(study, name):
    (line,) = tomflow("answer", "pen.csv", "--checkpoint", name, "--only", "pen", "--options", "text")
    found = dict(zip(map(str.strip, line["candidates"]), line["logprobs"], strict=True))
    assert found == pytest.approx(stored(name), abs=1e-3)


@pytest.mark.slow
def test_an_export_is_the_same_checkpoint_in_another_study_which_is_told_of_its_format(study, tmp_path, monkeypatch):
    tomflow("export", "chat.tom.sft", tmp_path / "out")
    wanted, system = stored("chat.tom.sft"), load_plan().study.models["chat"].system_prompt
    monkeypatch.chdir(tmp_path)
    models = {"back": {"source": str(study / "bases/chat"), "adapter": "./out", "format": "chat"}}
    Path("params.yaml").write_text(json.dumps({"name": "s", "models": models, "benchmarks": {"implicature": {}}}))
    (warning,) = adapter_notes(load_plan())
    assert "was trained with `system_prompt:" in warning
    edit(tmp_path, {"models.back.system_prompt": system})
    assert not list(adapter_notes(make(load_plan(), "model")))
    (line,) = tomflow("answer", study / "pen.csv", "--checkpoint", "back.base", "--only", "pen", "--options", "text")
    assert line["logprobs"] == pytest.approx([wanted["drawer"], wanted["shelf"]], abs=1e-3)


@pytest.mark.slow
def test_an_untrained_checkpoint_is_told_those_that_are_ready(study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study, tmp_path / "study", symlinks=True))
    edit(Path(), {"training.seeds": [0, 1]})
    with pytest.raises(TomflowError, match="has 2 seeds"):
        tomflow("answer", "pen.csv", "--checkpoint", "tiny.tom.sft")
    with pytest.raises(TomflowError, match=r"is not ready.*tiny\.tom\.sft\.seed0"):
        tomflow("answer", "pen.csv", "--checkpoint", "tiny.tom.sft.seed1")


def test_answer_takes_no_flag_against_the_study_and_sends_nothing_private_to_its_service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TomflowError, match="leave --dtype out"):
        tomflow("answer", "implicature", "--checkpoint", "far.base", "--dtype", "float32")
    Path("private").mkdir()
    for name in ("plums.csv", "private/plums.csv"):
        Path(name).write_text(PLUMS)
    with service(lambda _: "A") as hosted:
        models = {"far": {"source": "served", "api": {"base_url": hosted.url}}}
        Path("params.yaml").write_text(json.dumps({"name": "s", "models": models, "benchmarks": {"implicature": {}}}))
        with pytest.raises(TomflowError, match="send_to_hosted"):
            tomflow("answer", "private/plums.csv", "--checkpoint", "far.base")
        assert not hosted.calls
        assert [line["response"] for line in tomflow("answer", "plums.csv", "--checkpoint", "far.base")] == ["A"] * 3
    with pytest.raises(TomflowError, match="is hosted"):
        tomflow("export", "far.base", "out")


def test_the_example_of_an_arm_that_learned_letters_lists_the_options(encoder):
    example = description.worked_example(encoder, options="letters")
    assert example.prompt.endswith("?\nA. drawer\nB. shelf\nAnswer:")
    assert (example.answer, encoder.decode(example.ids[example.answer_start :])) == ("A", " A")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_frame_gives_the_studys_ids_under_every_kind_of_chat_template(tiny, tmp_path, family):
    checkpoint = chat_model(tiny, tmp_path / "model", family)
    encoder = Encoder.of(checkpoint)
    frame, example = description.frame_of(checkpoint, encoder), description.worked_example(encoder)
    assert frame.ids(encoder.tokenizer, example.prompt, example.answer) == example.ids
    written = encoder.tokenizer(frame.before + "Why?" + frame.after_for_thinking, add_special_tokens=False).input_ids
    assert written == encoder.prompt("Why?", thinking=True)


@pytest.mark.slow
def test_an_adapter_of_the_first_release_is_exported_as_it_is_stored(tmp_path, monkeypatch):
    with tarfile.open(EVERY_STEP.with_name("first-release.tar.xz")) as archive:
        archive.extractall(tmp_path / "study", filter="data")
    monkeypatch.chdir(tmp_path / "study")
    before, plan = hash_files(Path("results")), load_plan()
    name = next(job for job in plan.of_kind("dpo")).name.replace(".seed", ".dpo.seed")
    tomflow("export", name, tmp_path / "out")
    assert hash_files(Path("results")) == before
    found = by_its_card(tmp_path / "out")
    original = references.load(stored_checkpoint(plan, find_checkpoint(plan, name)))
    assert found["logprob"] == pytest.approx(
        references.logprob(original, found["ids"], found["example"]["answer_start"]), abs=1e-4
    )
