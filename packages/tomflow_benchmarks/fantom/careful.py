"""FANToM as a person would read the replies, and the ways in which a model's answers fall short."""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from tomflow_benchmarks.benchmark import Answers, Observation, Reading
from tomflow_benchmarks.scoring import choosing, read_option
from tomflow_core.records import Item, Verdict
from tomflow_grade.matching import token_f1, words
from tomflow_grade.names import read_knows, read_names
from tomflow_grade.text import final_text


def read(item: Item, reply: str, cut_off: bool = False) -> Reading | None:
    kind = item.tags["kind"]
    person = kind.endswith("_binary") and re.search(r"Does (\S+) know", item.question.rpartition("\n")[2])
    if person and (knows := read_knows(final_text(reply) or "", person[1])) is not None:
        return choosing(item, item.options.index("yes" if knows else "no"))
    if item.options:
        return read_option(item, reply, lettered=kind == "belief_choice" or not item.labels, cut_off=cut_off)
    if not (text := final_text(reply)):
        return None
    if kind == "fact":
        return Reading(token_f1(words(text), words(item.answer)))
    named = _named(item, text)
    return None if named is None else Reading(float(named == set(item.details["aware"])))


def diagnose(answers: Answers) -> Iterator[Observation]:
    """On the main task, without free beliefs. The two failure modes are always read from the reply itself."""
    sets = defaultdict(list)
    for item, verdict in answers:
        if "all" in item.units:
            sets[f"all:{item.units['all']}"].append((item, verdict))
            claims = _claims(item, verdict)
            for metric, knowing in (("over_attribution", False), ("under_reporting", True)):
                if errors := [said != knows for knows, said in claims if knows == knowing]:
                    yield Observation(metric, item.item_id, item.cluster, fmean(errors))
    for name, members in sets.items():
        if any(verdict.score is None for _, verdict in members):
            continue
        cluster, grader = members[0][0].cluster, members[0][1].grader
        partly = len({verdict.score == 1 for _, verdict in members}) == 2
        yield Observation("illusory_tom", name, cluster, float(partly), grader)
        choices = [verdict.score == 1 for item, verdict in members if item.tags["kind"] == "belief_choice"]
        lists = [verdict.score == 1 for item, verdict in members if item.details]
        if choices and lists:
            yield Observation("format_gap", name, cluster, fmean(choices) - fmean(lists), grader)


def _claims(item: Item, verdict: Verdict) -> list[tuple[bool, bool]]:
    """For each person whom a readable reply passes on: whether they know, and whether it says so."""
    if item.tags["kind"].endswith("_binary"):
        if verdict.read_by_model:
            return [(item.answer == "yes", (item.answer == "yes") == bool(verdict.score))]
        if (reading := read(item, verdict.response, verdict.cut_off)) and reading.chosen is not None:
            return [(item.answer == "yes", item.options[reading.chosen] == "yes")]
    if item.details and (named := _named(item, final_text(verdict.response) or "")) is not None:
        return [(group == "aware", name in named) for group, names in item.details.items() for name in names]
    return []


def _named(item: Item, text: str) -> set[str] | None:
    return read_names(text, item.details["aware"] + item.details["unaware"])
