import polars as pl
import pytest
from sklearn.metrics import f1_score

import tomflow
from invoking import write_lines
from studies import edit, new_study, one, run
from tomflow_core.records import Item
from tomflow_core.tables import read_records, read_table

MINE = (
    "Story;Question;Option A;Option B;Answer;Kind\n"
    "Sam left.;Who left?;Sam;<b>Ann;A;=easy\nAnn sang.;Who sang?;Sam;Ann;b;hard\n"
)


@pytest.mark.slow
def test_a_study_of_the_battery_and_of_ones_own_files_asked_in_every_way(tmp_path, mirror):
    study = new_study(tmp_path / "study")
    (study / "mine.csv").write_text(MINE)
    write_lines(study / "chats.jsonl", [{"prompt": f"Say {n}.", "completion": str(n)} for n in range(32)])
    templates = {"short": "{story} {question}\n{options}\n", "long": "Read: {story}\n{question}\n{options}\nLetter:"}
    benchmarks = {
        "mine": {"source": "mine.csv", "shuffles": 2, "templates": templates, "shots": 1},
        "bigtom": {"stories": 4, "no_story": True, "reasoning": "before", "reasoning_tokens": 3},
        "opentom": {"stories": 3},
        "metaphors": {"stories": 3, "samples": 2, "temperature": 1, "max_tokens": 3},
    }
    training = {"training.dpo": None, "training.arms.tom.data": "chats.jsonl", "grading.calibration.answers": 20}
    edit(study, training | {"probing": None, "benchmarks": benchmarks, "tracking.mlflow": False})
    run(study, "snakemake", "all")
    results = tomflow.load_results(study)
    scores = {(row["benchmark"], row["metric"]): row for row in results.scores.filter(stage="base").to_dicts()}
    verdicts = read_table(one(study, "results/grade/*.base.verdicts/*/verdicts.parquet"))

    pairs = verdicts.filter(pl.col("item_id").str.contains("^[0-9]+/forward_action/"), metric="accuracy_likelihood")
    both = pairs.group_by("cluster").agg(pl.col("score").min())["score"]
    assert (scores["bigtom", "forward_action_both_likelihood"]["value"], len(both)) == (pytest.approx(both.mean()), 4)
    assert scores["bigtom", "no_story_forward_action_both_likelihood"]["n_items"] == 4
    assert pairs["reasoning"].str.len_chars().sum()
    chosen = dict(verdicts.filter(benchmark="opentom").select("item_id", "chosen").iter_rows())
    items = read_records(one(study, "results/data/opentom.items/*/items.parquet"), Item)
    tasks = [[item for item in items if item.tags["task"] == task] for task in {item.tags["task"] for item in items}]
    f1 = [
        f1_score([i.options.index(i.answer) for i in t], [chosen[i.item_id] for i in t], average="macro") for t in tasks
    ]
    assert scores["opentom", "macro_f1_likelihood"]["value"] == pytest.approx(sum(f1) / 9)

    assert [
        scores[key][n]
        for key in (("mine", "accuracy_likelihood"), ("metaphors", "rubric_score"))
        for n in ("n_items", "n_replies")
    ] == [2, 8, 3, 6]
    assert set(results.breakdowns.filter(benchmark="mine")["level"]) == {"=easy", "hard", "short", "long"}
    assert ",'=easy," in (study / "results/tables/breakdowns.csv").read_text()
    assert results.references.filter(benchmark="bigtom", who="Chance")["value"].unique().sort().to_list() == [0.25, 0.5]
    assert not results.effects["metric"].str.starts_with("no_story").any()
    assert results.effects.filter(pl.col("p_value").is_null()).select("benchmark", "withheld").rows() == [
        ("metaphors", True)
    ]
    assert results.agreement.select("scored_by", "n_answers").rows() == [("mindca", 20)]
    (study / "mine.csv").write_text(MINE.replace(";b;", ";c;"))
    refused = run(study, "snakemake", "all", check=False)
    assert (refused.returncode, 'mine.csv, row 3: the answer "c" is none' in refused.stdout) == (2, True)
