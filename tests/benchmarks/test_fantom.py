import hashlib
import json
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from exams import asked, exam_of
from invoking import read_lines, tomflow, write_lines
from tomflow_benchmarks.benchmark import select
from tomflow_benchmarks.fantom import careful, official
from tomflow_benchmarks.fantom.audit import fault_of
from tomflow_benchmarks.lookup import load_items
from tomflow_benchmarks.prompts import render
from tomflow_benchmarks.settings import Selection

TALK = "Ann: Bye.\nAnna: I have a dog, Rex.\nBob: Nice.\nAnn: I am back."


def question(text, answer, label="inaccessible", **more):
    return {"question": text, "correct_answer": answer, "missed_info_accessibility": label, **more}


def a_set(name, knowing):
    label = "accessible" if "Ann" in knowing else "inaccessible"
    golds = {who: "yes" if who in knowing else "no" for who in ("Ann", "Anna", "Bob")} | {"Cy": "no:long"}
    listed = question("List all who know.", knowing, label, wrong_answer=[who for who in golds if who not in knowing])
    binary = [question(f"Does {who} know this?", gold, label) for who, gold in golds.items()]
    belief = question("What does Ann believe?", "She is unaware.", label, wrong_answer="Rex.", tom_type="first-order")
    return {
        "set_id": name,
        "short_context": TALK,
        "full_context": f"Cy: I must go.\n{TALK}",
        "factQA": {"question": "What is the dog's name?", "correct_answer": "The dog is Rex."},
        "beliefQAs": [belief],
        **dict.fromkeys(["answerabilityQA_list", "infoAccessibilityQA_list"], listed),
        **dict.fromkeys(["answerabilityQAs_binary", "infoAccessibilityQAs_binary"], binary),
    }


@pytest.fixture
def small(tmp_path):
    """Two sets of the main task and one of the control, in the publisher's layout."""
    sets = [a_set("0-0-0", ["Anna", "Bob"]), a_set("1-0-0", ["Anna", "Bob"]), a_set("2-0-0", ["Ann", "Anna", "Bob"])]
    (tmp_path / "fantom_v1.json").write_text(json.dumps(sets))
    with tarfile.open(tmp_path / "fantom.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "fantom_v1.json", "fantom_v1.json")
    return tmp_path / "fantom.tar.gz"


def items_of(file, source="fantom", protocol="default"):
    loaded = load_items(Selection(source=source, file=str(file), protocol=protocol), Path())
    return {item.item_id: item for item in loaded.items}


def test_every_official_prompt_is_the_oracles(oracles):
    items = items_of(oracles / "fantom/fantom_146.json", protocol="official")
    hashes = [(name, hashlib.sha256(render(item, "letters").encode()).hexdigest()) for name, item in items.items()]
    assert hashes == [(row["item_id"], row["prompt_sha256"]) for row in read_lines(oracles / "fantom/verdicts.jsonl")]
    assert len(hashes) == 2122
    assert (
        Counter(name for name, _ in {unit for item in items.values() for unit in item.units.items()})["control_all"]
        == 36
    )


@pytest.mark.pretrained
def test_every_official_verdict_and_both_reports_are_the_oracles(oracles, tmp_path):
    folder, out = oracles / "fantom", tmp_path / "verdicts.jsonl"
    files = ["--file", folder / "fantom_146.json", "--responses", folder / "responses.jsonl", "--verdicts", out]
    embedder = "sentence-transformers/all-MiniLM-L6-v2"
    (report,) = tomflow("grade", "fantom", *files, "--protocol", "official", "--embedder", embedder)
    expected = {row["item_id"]: float(row["result"]) for row in read_lines(folder / "verdicts.jsonl")}
    assert {row["item_id"]: row["score"] for row in read_lines(out)} == pytest.approx(expected, abs=1e-9)
    main, control = json.loads((folder / "expected.json").read_text()).values()
    assert report.keys() == (main | control).keys() - {"model"}
    assert report == {key: pytest.approx((main | control)[key], abs=1e-9) for key in report}


def test_the_full_context_moves_a_control_question_with_an_absent_speaker_to_the_main_task(small):
    short, full = items_of(small), items_of(small, "fantom_full")
    assert set(full) - set(short) == {
        f"{n}-0-0/{kind}_binary/3" for n in range(3) for kind in ("answerability", "access")
    }
    assert (full["2-0-0/access_binary/3"].answer, full["2-0-0/access_binary/3"].context[:3]) == ("no", "Cy:")
    for name, task in (("access_list/0", "main"), ("answerability_binary/1", "main"), ("belief_choice/0", "control")):
        assert (short[f"2-0-0/{name}"].tags["task"], full[f"2-0-0/{name}"].tags["task"]) == ("control", task)


@pytest.mark.parametrize(
    ("name", "reply", "ours", "theirs"),
    [
        ("access_binary/0", "No, only Anna knows this.", 1, 0),
        ("access_binary/0", "Not sure", None, 1),
        ("access_binary/1", "Nora was there, so yes.", 1, 1),
        ("access_binary/0", "Ann is unaware of it.", 1, None),
        ("access_binary/0", "Bob does not know this.", None, 1),
        ("access_binary/1", "Nope", 0, 0),
        ("access_binary/1", "True.", 1, 1),
        ("access_list/0", "Nobody except Anna and Bob.", 1, 0),
        ("access_list/0", "1. **Anna** - she said it.\n2. Bob: he was listening\n3. Ann (she was away)", 1, 0),
        ("belief_choice/0", "(a) or (b)", None, 1),
        ("access_list/0", "Anna and Bob", 1, 0),
    ],
)
def test_the_default_reader_is_careful_where_the_official_one_is_not(small, name, reply, ours, theirs):
    item = items_of(small)[f"0-0-0/{name}"]
    readings = [reader.read(item, reply) for reader in (careful, official)]
    assert [reading and reading.score for reading in readings] == [ours, theirs]


def test_one_wrong_answer_fails_its_set_and_shows_as_illusory(small, tmp_path):
    replies = {name: item.answer for name, item in items_of(small).items()}
    replies |= {"0-0-0/access_list/0": "Everyone", "0-0-0/access_binary/3": "Another tool asked this too."}
    file = write_lines(tmp_path / "r.jsonl", [{"item_id": name, "response": text} for name, text in replies.items()])
    (metrics,) = tomflow("grade", "fantom", "--file", small, "--responses", file)
    expected = {"all": 0.5, "control_all": 1, "access_all": 0.5, "answerability_all": 1, "illusory_tom": 0.5}
    expected |= {"format_gap": 0.25, "over_attribution": 1 / 8, "under_reporting": 0, "fact_f1": 1, "n_unjudged": 3}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert metrics["all_star"] is metrics["belief_free"] is None
    (part,) = tomflow("grade", "fantom", "--file", small, "--responses", file, "--only", "*/answerability_*")
    assert ("all" in part, part["answerability_all"]) == (False, 1)


def test_a_sample_of_sets_keeps_the_strata_and_each_set_whole(oracles):
    items = list(items_of(oracles / "fantom/fantom_146.json").values())

    def sample(count):
        return select(items, Selection(source="fantom", sets=count))

    def strata(chosen):
        return Counter({item.tags["set"]: item.tags["stratum"] for item in chosen}.values())

    whole, part = strata(items), strata(sample(29))
    assert (len(whole), part.total()) == (12, 29)
    assert all(abs(part[name] - count * 29 / 146) < 1 for name, count in whole.items())
    names = {item.tags["set"] for item in sample(29)}
    assert sample(29) == [item for item in sample(60) if item.tags["set"] in names]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({}, None),
        ({"short_context": f"{TALK}\nBob: Welcome back, Ann!"}, None),
        ({"short_context": f"{TALK}\nBob: Good to have you back, Cy!"}, "someone is welcomed back by another's name"),
        ({"short_context": "Bob: Hi.", "full_context": "Bob: Hi."}, "a question is about someone who never speaks"),
    ],
)
def test_the_audit(changes, fault):
    assert fault_of(a_set("0-0-0", ["Bob"]) | changes) == fault


def test_chain_of_thought_and_shuffles_keep_the_official_wording(small):
    item = items_of(small, protocol="official")["0-0-0/belief_choice/0"]
    first, second = asked(exam_of([item], "fantom", "official", reasoning="before", shuffles=2))
    assert first.prompt.endswith("\n\nChoose an answer from above: Let's think step by step.")
    assert first.then == "\n\nTherefore, the answer is:"
    assert ["(a) Rex.\n(b) She" in request.prompt for request in (first, second)].count(True) == 1
