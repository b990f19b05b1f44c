"""What is wrong with a study stops it before any training, with a message that says what to do."""

import json
import shutil

import pytest

from invoking import write_lines
from servers import serving
from studies import edit, run
from tomflow_benchmarks.catalog import BENCHMARKS

pytestmark = pytest.mark.lengthy


def failure(study, changes, **variables):
    edit(study, changes)
    done = run(study, "snakemake", "--keep-going", "all", check=False, **variables)
    assert done.returncode
    assert "Traceback" not in done.stdout
    assert not (study / "logs/sft").exists()
    return done.stdout


def test_a_typo(study):
    message = "params.yaml: training.sft.learning_rat is not a setting. Did you mean learning_rate?"
    assert message in failure(study, {"training.sft.learning_rat": 0.1})


def test_a_missing_model_folder(study):
    assert "./nowhere does not exist. Correct `source`" in failure(study, {"models.tiny.source": "./nowhere"})


@pytest.mark.slow
def test_a_missing_mirror(study):
    assert "is not a folder. Correct or unset it" in failure(study, {"benchmarks.figqa": {}}, TOMFLOW_MIRROR="nowhere")


@pytest.mark.slow
def test_a_wrong_checksum(study, tmp_path):
    folder = tmp_path / "mirror/figqa/data/filtered"
    folder.mkdir(parents=True)
    for name in ("dev.csv", "train_xl.csv"):
        (folder / name).write_text("edited")
    output = failure(study, {"benchmarks.figqa": {}}, TOMFLOW_MIRROR=str(tmp_path / "mirror"))
    assert "dev.csv has the wrong checksum" in output
    assert "Replace it with https://" in output


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("GatedRepo", "is gated. Ask for access at https://huggingface.co/lab/big"),
        ("RepoNotFound", "Check the spelling"),
    ],
)
@pytest.mark.slow
def test_a_judge_that_the_hub_withholds(study, tmp_path, code, message):
    with serving(401, headers=[("X-Error-Code", code)]) as address:
        hub = {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0", "HF_HOME": str(tmp_path / "hub")}
        assert message in failure(study, {"benchmarks.metaphors": {}, "grading.judge.source": "lab/big"}, **hub)


@pytest.mark.slow
def test_a_prompt_longer_than_the_models_context(study, tiny):
    path = shutil.copytree(tiny.base.path, study / "short") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"max_position_embeddings": 300}))
    changes = {
        "models.tiny.source": "./short",
        "benchmarks.deduction": {"stories": 2, "modes": ["generate"], "max_tokens": 250},
    }
    assert "at most 300 tokens, too few for deduction/test/" in failure(study, changes)


@pytest.mark.slow
def test_a_probe_for_a_tag_that_the_items_lack(study):
    changes = {"probing.tasks.t": {"benchmark": "implicature", "label": "meening"}}
    assert "no tag meening. Did you mean meaning?" in failure(study, changes)


@pytest.mark.slow
def test_a_test_story_in_the_training_data(study):
    story = BENCHMARKS["deduction"].load(study).items[0]
    rows = [{"prompt": f"Say {n}.", "completion": str(n)} for n in range(31)]
    write_lines(study / "mine.jsonl", [*rows, {"prompt": f"{story.context.upper()} Why?", "completion": "So."}])
    output = failure(study, {"training.arms.tom.data": "mine.jsonl", "benchmarks.deduction": {}})
    assert f"holds 1 story of the benchmark deduction: {story.item_id} is in example 32 of tom.sft" in output


def test_settings_on_snakemakes_command_line_are_not_silently_ignored(study):
    done = run(study, "snakemake", "all", "--config", "name=other", check=False)
    assert (done.returncode, "from params.yaml alone" in done.stdout) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "."], "not an empty folder"),
        (["init", "new", "--study", "pilto"], "Did you mean pilot?"),
        (["summary"], "Run `snakemake all`"),
    ],
)
def test_a_command_refuses_in_one_line(study, arguments, message):
    done = run(study, "tomflow", *arguments, check=False)
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 1)
    assert message in done.stdout
    assert not (study / "new").exists()
