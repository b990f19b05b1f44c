"""`tomflow grade` and `compare` on other tools' tables and logs."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from invoking import compare, read_lines, tomflow, write_lines
from tomflow_core.errors import TomflowError
from tomflow_data.eval_logs import read_log

LOGS = Path(__file__).with_name("logs")
ITEMS, EVAL, JSON = LOGS / "items.jsonl", LOGS / "inspect/base.eval", LOGS / "inspect/tuned.json"
CHOICE, WRITTEN = sorted((LOGS / "base").iterdir())


@pytest.fixture
def graded(tmp_path):
    def run(responses, *flags, items=ITEMS):
        (metrics,) = tomflow("grade", items, "--responses", responses, "--verdicts", tmp_path / "v.jsonl", *flags)
        return metrics, [(line["item_id"], line["score"]) for line in read_lines(tmp_path / "v.jsonl")]

    return run


def edited(folder, log, change):
    """An lm-eval log with `change(sample)` merged into each sample."""
    folder.mkdir(exist_ok=True)
    return write_lines(folder / log.name, [sample | change(sample) for sample in read_lines(log)])


def inspect_log(tmp_path, change):
    log = json.loads(JSON.read_text())
    change(log["samples"])
    return write_lines(tmp_path / "log.json", [log])


@pytest.mark.parametrize(("flag", "cut"), [*((f, 3) for f in ("1.0", "yes", "WAHR", "TRUE")), ("0.0", 0), ("", 0)])
def test_a_table_may_have_its_own_names_and_spell_true_in_any_way(graded, tmp_path, flag, cut):
    (tmp_path / "r.csv").write_text("Nr,Output,cut_off\n" + "".join(f"{n},Let me,{flag}\n" for n in (1, 2, 3)))
    metrics, _ = graded(tmp_path / "r.csv", "--column", "item_id=Nr", "--column", "response=output")
    assert (metrics["n_truncated"], metrics["n_unparsed"]) == (cut, 3 - cut)


def test_a_flag_that_is_neither_true_nor_false_is_refused(graded, tmp_path):
    (tmp_path / "r.csv").write_text("item_id,response,refused\n1,A,perhaps")
    with pytest.raises(TomflowError, match='row 2: refused is "perhaps"'):
        graded(tmp_path / "r.csv")


def test_lm_evals_replies_are_graded_as_written_or_as_filtered(graded, tmp_path):
    log = edited(tmp_path, WRITTEN, lambda s: {"resps": [["B"]], "filtered_resps": ["AB"[s["filter"] == "strict"]]})
    assert graded(log)[1] == [("1", 1), ("2", 0), ("3", 0)]
    assert graded(log, "--filter", "letter")[1] == [("1", 0), ("2", 1), ("3", 1)]
    assert graded(WRITTEN)[0]["n_unparsed"] == 3


def test_samples_meet_items_by_an_id_or_else_by_position(graded, tmp_path):
    items = write_lines(tmp_path / "i.jsonl", [i | {"id": n} for i, n in zip(read_lines(ITEMS), "xyz", strict=True)])
    by_position = edited(tmp_path / "a", WRITTEN, lambda s: {"resps": [["B"]]})
    by_id = edited(
        tmp_path / "b", by_position, lambda s: {"doc_id": 2 - s["doc_id"], "doc": s["doc"] | {"id": "xyz"[s["doc_id"]]}}
    )
    assert graded(by_position, items=items)[1] == graded(by_id, items=items)[1] == [("x", 1), ("y", 0), ("z", 0)]
    assert graded(by_position, "--only", "y", items=items)[1] == [("y", 0)]


@pytest.mark.parametrize("order", [(1, 0, 2), (2, 1, 0)], ids=["another question", "another story"])
@pytest.mark.parametrize("log", [WRITTEN, EVAL], ids=["lm-eval", "Inspect"])
def test_a_log_of_other_items_is_refused(graded, tmp_path, log, order):
    items = write_lines(tmp_path / "i.jsonl", [read_lines(ITEMS)[place] for place in order])
    with pytest.raises(TomflowError, match="are not those of the item 1"):
        graded(log, items=items)


def test_a_story_is_not_taken_for_one_that_it_begins_with(graded, tmp_path):
    first = read_lines(ITEMS)[0]
    items = write_lines(tmp_path / "i.jsonl", [first | {"story": first["story"].partition(" Leo")[0]}, first])
    with pytest.raises(TomflowError, match="line 1: its question, story or options"):
        graded(write_lines(tmp_path / "s.jsonl", read_lines(WRITTEN)[:1]), "--only", "1", items=items)


def test_inspects_epochs_are_averaged(graded):
    metrics, verdicts = graded(EVAL)
    assert verdicts == [("1", 0), ("1", 0), ("2", 1), ("2", 1), ("3", 1), ("3", 0)]
    assert (metrics["accuracy"], metrics["n_items"], metrics["n_truncated"]) == (0.5, 3, 1)


def test_shuffled_options_are_graded_under_the_letters_that_were_shown(graded):
    samples = json.loads(JSON.read_text())["samples"]
    assert samples[0]["choices"] != read_lines(ITEMS)[0]["options"]
    assert graded(JSON)[1] == [(str(s["id"]), s["scores"]["choice"]["value"] == "C") for s in samples]


def test_an_older_log_is_deflated_and_keeps_long_texts_apart(tmp_path):
    log = json.loads(JSON.read_text())
    sample = log.pop("samples")[0]
    content = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "attachment://k"}]
    sample |= {"output": {"choices": [{"message": {"content": content}}]}, "attachments": {"k": "The basket."}}
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(log))
        archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
    assert [reply.text for s in read_log(tmp_path / "a.eval").samples for reply in s.replies] == ["The basket."]


def test_a_log_without_usable_replies_is_refused(graded, tmp_path):
    (tmp_path / "cut.eval").write_bytes(EVAL.read_bytes()[:9000])
    faults = {
        CHOICE: "holds no written replies",
        tmp_path / "cut.eval": "cannot be read as a log of Inspect",
        inspect_log(tmp_path, lambda s: s[1].update(error={"message": "timeout"})): 'no response to 1 .* "2"',
        edited(tmp_path, WRITTEN, lambda s: {"doc": None}): "is not laid out as a log of lm-eval is",
    }
    for log, message in faults.items():
        with pytest.raises(TomflowError, match=message):
            graded(log)


def test_lm_evals_logs_are_compared_by_folder_task_and_story(tmp_path):
    tuned = edited(tmp_path / "tuned", CHOICE, lambda s: {"acc_norm": 1.0})
    effects, _ = compare(CHOICE, tuned.parent, "--baseline", "base", "--metric", "acc_norm")
    before = sum(sample["acc_norm"] for sample in read_lines(CHOICE)) / 3
    row = effects.select("benchmark", "condition", "effect", "n_items", "n_clusters").row(0)
    assert row == ("keys_choice", "tuned", pytest.approx(1 - before), 3, 2)


def test_logs_may_be_named_as_conditions_and_seeds(tmp_path):
    seeds = [
        f"sft:{n}={edited(tmp_path / str(n), WRITTEN, lambda s, n=n: {'exact_match': n * (s['filter'] == 'letter')})}"
        for n in (0, 1)
    ]
    effects, _ = compare(f"plain={WRITTEN}", *seeds, "--baseline", "plain", "--filter", "letter")
    assert effects.select("condition", "effect", "n_seeds").row(0) == ("sft", 0.5, 2)


def test_inspects_logs_are_compared_by_model(tmp_path):
    tuned = sum(s["scores"]["choice"]["value"] == "C" for s in json.loads(JSON.read_text())["samples"]) / 3
    effects, _ = compare(LOGS / "inspect", "--baseline", "mockllm/base", "--scorer", "choice")
    assert effects.select("effect", "n_items", "n_clusters").row(0) == (pytest.approx(tuned - 0.5), 3, 2)
    failed = inspect_log(tmp_path, lambda samples: samples[0].update(scores=None))
    effects, _ = compare(EVAL, failed, "--baseline", "mockllm/base", "--scorer", "choice")
    assert effects.select("n_items", "n_unpaired").row(0) == (2, 1)


def test_logs_without_stories_are_said_to_lack_them(tmp_path):
    logs = [edited(tmp_path / n, CHOICE, lambda s: {"doc": {"plot": s["doc"]["story"]}}) for n in "ab"]
    effects, messages = compare(*logs, "--baseline", "a", "--metric", "acc")
    assert (effects["n_clusters"][0], "items without a story" in messages) == (3, True)
    assert compare(*logs, "--baseline", "a", "--metric", "acc", "--column", "cluster=plot")[0]["n_clusters"][0] == 2


def test_a_comparison_that_is_ambiguous_is_refused(tmp_path):
    moved = edited(tmp_path / "moved", CHOICE, lambda s: {"doc_id": (1, 0, 2)[s["doc_id"]]})
    pairs = edited(tmp_path / "pairs", CHOICE, lambda s: {"acc": ["box", "bag"]})
    again = shutil.copytree(LOGS / "base", tmp_path / "base") / CHOICE.name
    faults = {
        (CHOICE, moved): "has the metrics acc, acc_norm. Choose one with --metric",
        (WRITTEN, moved): "has the filters strict, letter. Choose one with --filter",
        (EVAL, JSON): "has the metrics choice, includes",
        (CHOICE, moved, "--metric", "acc"): "line 1 is another item than .* line 2",
        (CHOICE, pairs, "--metric", "acc"): "and not one number",
        (CHOICE, again, "--metric", "acc"): "both hold keys_choice for base",
        (CHOICE, ITEMS): "is no log",
    }
    for arguments, message in faults.items():
        with pytest.raises(TomflowError, match=message):
            compare(*arguments, "--baseline", "base")
