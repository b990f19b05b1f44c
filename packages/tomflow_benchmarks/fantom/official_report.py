"""FANToM's two official reports in one, under the official keys, in percent."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from statistics import fmean
from typing import TypeVar

from tomflow_benchmarks.benchmark import Answers
from tomflow_benchmarks.fantom.items import UNSCORED
from tomflow_benchmarks.fantom.official import is_named, list_faults, trim
from tomflow_core.records import Item
from tomflow_grade.matching import token_f1

T = TypeVar("T")

_TASKS = {"main": "inaccessible", "control": "accessible"}
_FAMILIES = {"answerability": "answerability", "access": "info_accessibility"}
_LIST_FAULTS = {(True, False): "excluded_aware_character", (False, True): "included_unaware_character"}
_BINARY_FAULTS = {0: "false_positive", 1: "false_negative", None: "irrelevant_response"}


def report(answers: Answers, context: str) -> dict[str, object]:
    """A score that rests on no question is None."""
    values: dict[str, object] = {"fact_word-f1": _mean(v.score for _, v in _of(answers, "fact"))}
    for task, prefix in _TASKS.items():
        own = [(item, v) for item, v in answers if item.tags.get("task") == task and item.metric != UNSCORED]
        values |= {f"{prefix}:{key}": value for key, value in (*_scores(own), *_analyses(own))}
    percent = {key: round(round(v, 3) * 100, 1) if isinstance(v, float) else v for key, v in values.items()}
    return {"conversation_input_type": context, **percent}


def _scores(answers: Answers) -> Iterator[tuple[str, object]]:
    free = _of(answers, "belief_free")
    yield "set:ALL*", _sets_right(answers, "all_star")
    yield "set:ALL", _sets_right(answers, "all")
    yield "belief:multiple-choice", _accuracy(_of(answers, "belief_choice"))
    yield "belief:distance", _accuracy(free)
    in_common = (token_f1(trim(v.response).split(), item.answer.split()) for item, v in free if v.score)
    yield "belief_true_word-f1", _mean(in_common)
    for family, name in _FAMILIES.items():
        yield f"{name}:set:ALL", _sets_right(answers, f"{family}_all")
        yield f"{name}:list", _accuracy(_of(answers, f"{family}_list"))
        yield f"{name}:binary-f1", _weighted_f1(_of(answers, f"{family}_binary"))


def _analyses(answers: Answers) -> Iterator[tuple[str, object]]:
    lists = [list_faults(item, v.response) for item, v in _of(answers, "answerability_list") if not v.score]
    yield "tom:lists:wrong_reasons:freq", dict(Counter(_LIST_FAULTS.get(faults, "did_both") for faults in lists))
    binary = [_BINARY_FAULTS[v.chosen] for _, v in _of(answers, "binary") if not v.score]
    yield "tom:binary:wrong_reasons:freq", dict(Counter(binary))
    orders = _grouped(
        (order, bool(v.score))
        for item, v in _of(answers, "belief_free")
        for order in dict.fromkeys([item.tags["order"].partition(":")[0], item.tags["order"]])
    )
    yield from ((str(order), fmean(rights)) for order, rights in orders.items() if any(rights))
    yield from _by_character(answers)


def _by_character(answers: Answers) -> Iterator[tuple[str, object]]:
    lists = {(item.tags["set"], item.tags["kind"]): verdict.response for item, verdict in _of(answers, "list")}
    rights: list[tuple[Hashable, bool]] = []
    said: list[tuple[Hashable, int | None]] = []
    for item, verdict in _of(answers, "binary"):
        name = item.question.rpartition("\n")[2].removeprefix("Does ").partition(" know")[0].lower()
        person = item.tags["set"], name
        rights.append((person, bool(verdict.score)))
        said.append((person, verdict.chosen))
        if (reply := lists.get((item.tags["set"], item.tags["kind"].replace("binary", "list")))) is not None:
            rights.append((person, is_named(name, reply) == (item.answer == "yes")))
            said.append((person, item.options.index("yes" if is_named(name, reply) else "no")))
    for item, verdict in (*_of(answers, "belief_free"), *_of(answers, "belief_choice")):
        rights.append(((item.tags["set"], _believer(item)), bool(verdict.score)))
    yield "set:ALL_character", _mean(map(all, _grouped(rights).values()))
    yield "set:character_answer_consistency", _mean(len(set(each)) == 1 for each in _grouped(said).values())


def _believer(item: Item) -> str:
    return item.question.lower().partition("does ")[2].lstrip().partition(" ")[0]


def _of(answers: Answers, kind: str) -> Answers:
    return [(item, verdict) for item, verdict in answers if item.tags["kind"].endswith(kind)]


def _sets_right(answers: Answers, unit: str) -> float | None:
    whole = [(i.tags["set"], bool(v.score)) for i, v in answers if {unit, f"control_{unit}"} & i.units.keys()]
    return _mean(map(all, _grouped(whole).values()))


def _weighted_f1(answers: Answers) -> float | None:
    """Of yes and of no, each weighted by how often it is the gold."""
    golds = Counter(item.options.index(item.answer) for item, _ in answers)
    given = Counter(verdict.chosen for _, verdict in answers)
    hits = Counter(verdict.chosen for _, verdict in answers if verdict.score)
    return _mean(2 * hits[gold] / (golds[gold] + given[gold]) for gold in golds.elements())


def _accuracy(answers: Answers) -> float | None:
    return _mean(verdict.score for _, verdict in answers)


def _mean(values: Iterable[float | None]) -> float | None:
    given = [value or 0.0 for value in values]
    return fmean(given) if given else None


def _grouped(pairs: Iterable[tuple[Hashable, T]]) -> dict[Hashable, list[T]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
