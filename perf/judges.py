"""How far each grader agrees with people: `python -m perf.judges`."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from perf.scored import Split, splits
from tomflow.runtime.storage import move_caches
from tomflow.runtime.telemetry import switch_off_telemetry
from tomflow_core.protocols import Judge
from tomflow_core.records import Grader, Item, Judgment
from tomflow_data.ratings import Scored
from tomflow_grade.judges import make_judge, on_scale
from tomflow_grade.learned import LearnedJudge
from tomflow_grade.matching import matches
from tomflow_grade.settings import BY_LANGUAGE_MODEL, JudgeSettings
from tomflow_grade.short_answers import read_short
from tomflow_models.cache import CachedEngine
from tomflow_models.embedding import EmbeddingEngine
from tomflow_models.entailing import EntailmentEngine
from tomflow_models.settings import Checkpoint, Dtype, InferenceSettings, Weights
from tomflow_stats.agreement import agreement

_CHAT = [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]
_EMBEDDER, _ENTAILER = "sentence-transformers/all-MiniLM-L6-v2", "facebook/bart-large-mnli"
_COMMITS = {
    _CHAT[0]: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    _CHAT[1]: "a10cc1512eabd3dde888204e902eca88bddb4951",
    _CHAT[2]: "31b70e2e869a7173562077fd711b654946d38674",
    _EMBEDDER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    _ENTAILER: "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
}
_THRESHOLDS = [0.02, 0.05, *np.arange(1, 10) / 10]
_LESSONS = (50, 200, 800)
"""For each question, where a set has more than that."""

Row = tuple[str, list[str]]


@dataclass(frozen=True)
class _Rule:
    is_right: Callable[[Item, str], object]

    def judge(self, answers: Sequence[tuple[Item, str]]) -> list[Judgment]:
        return [Judgment(score=2 * bool(self.is_right(item, text))) for item, text in answers]


_RULES = {
    "The gold is somewhere in the reply": _Rule(lambda item, text: item.answer.casefold() in text.casefold()),
    "`matching: exact`": _Rule(lambda item, text: matches(text, item.answer)),
    "The reader, the default": _Rule(
        lambda item, text: read_short(text, item.golds, question=item.question, context=item.context)
    ),
}


def main(
    chat: Annotated[list[str] | None, typer.Option(help="A chat judge. By default three of SmolLM2.")] = None,
    dtype: Annotated[Dtype, typer.Option(help="Of the chat judges.")] = "float32",
    embedder: str = _EMBEDDER,
    entailer: str = _ENTAILER,
    answers: Annotated[int, typer.Option(help="Of each set, for a chat judge. Entailment gets twice as many.")] = 90,
    out: Annotated[Path, typer.Option(help="For the data, and the cache of calls.")] = Path("runs/judges"),
) -> None:
    """Prints each grader's kappa. Prompts and thresholds are chosen for each set, on other stories."""
    sets = splits(out / "data")
    print("| Grader | " + " | ".join(each.name for each in sets) + " |\n" + "|---" * (len(sets) + 1) + "|")
    for name, cells in _rows(sets, chat or _CHAT, dtype, embedder, entailer, answers, out / "cache"):
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _rows(
    sets: list[Split], chat: list[str], dtype: Dtype, embedder: str, entailer: str, count: int, cache: Path
) -> Iterator[Row]:
    from tomflow_models import hub  # It reads where the caches are.
    from tomflow_models.engine import LocalEngine

    def weights(source: str) -> Weights:
        return Weights(hub.download(source, _COMMITS.get(source, "main")), source)

    def cached(engine: EmbeddingEngine | EntailmentEngine | LocalEngine) -> closing[CachedEngine]:
        return closing(CachedEngine(engine, cache / engine.identity[:16]))

    for name, rule in _RULES.items():
        yield name, [_cell(rule, each.reported) for each in sets]
    yield "The usual score for that question", [_usual(each.reported) for each in sets]
    for taught in _LESSONS:
        yield f"`learned`, from {taught} answers a question", [_held_out(each.reported, taught) for each in sets]
    yield "`learned`, from all", [_cell(LearnedJudge(each.reported), each.reported) for each in sets]
    encoders: list[tuple[Grader, str, EmbeddingEngine | EntailmentEngine, int | None]] = [
        ("similarity", embedder, EmbeddingEngine(weights(embedder)), None),
        ("entailment", entailer, EntailmentEngine(weights(entailer)), 2 * count),
    ]
    for grader, source, encoder, size in encoders:
        with cached(encoder) as engine:
            settings = {f"{each:g}": JudgeSettings.model_validate({f"min_{grader}": each}) for each in _THRESHOLDS}
            judges = {name: make_judge(grader, engine, each, hosted=False) for name, each in settings.items()}
            yield f"`{grader}`, {source.rpartition('/')[2]}", [_best(judges, each, size) for each in sets]
    for source in chat:
        checkpoint = Checkpoint(weights(source), format="chat", dtype=dtype)
        with cached(LocalEngine(checkpoint, InferenceSettings())) as engine:
            judges = {each: make_judge(each, engine, JudgeSettings(), hosted=False) for each in BY_LANGUAGE_MODEL}
            yield source.rpartition("/")[2], [_best(judges, each, count) for each in sets]


def _best(judges: Mapping[str, Judge], split: Split, size: int | None) -> str:
    """In choosing, an answer without a score counts as marked wrong, so that no judge wins by leaving out the hard."""
    choosing = split.choosing[: size and size // 3]
    people, top = [score for _, score in choosing], choosing[0][0].top_score

    def kappa(name: str) -> float:
        ours = [score or 0 for score in _scores(judges[name], choosing)]
        return agreement(ours, people, 0.95, top).get("kappa") or 0.0

    best = max(judges, key=kappa)
    return f"{_cell(judges[best], split.reported[:size])}, {best}"


def _held_out(scored: list[Scored], size: int) -> str:
    lessons, rest, counts = list[Scored](), list[Scored](), Counter[tuple[str, str]]()
    for answer, score in scored:
        counts[answer.context, answer.question] += 1
        (lessons if counts[answer.context, answer.question] <= size else rest).append((answer, score))
    return _cell(LearnedJudge(lessons), rest) if rest else "too few answers"


def _usual(scored: list[Scored]) -> str:
    """What knowing the question is worth without reading the reply: the commonest score of its other answers."""
    given = defaultdict[tuple[str, str], Counter[int]](Counter)
    for answer, score in scored:
        given[answer.context, answer.question][score] += 1
    others = (given[answer.context, answer.question] - Counter([score]) for answer, score in scored)
    return _summary([max(sorted(each), key=each.__getitem__, default=0) for each in others], scored)


def _scores(judge: Judge, scored: list[Scored]) -> list[int | None]:
    started = time.process_time()
    given = judge.judge([(answer.item, answer.text) for answer, _ in scored])
    print(f"{type(judge).__name__}: {len(scored)} in {time.process_time() - started:.1f} CPU-s", file=sys.stderr)
    return [None if each.score is None else on_scale(each.score, scored[0][0].top_score) for each in given]


def _cell(judge: Judge, scored: list[Scored]) -> str:
    return _summary(_scores(judge, scored), scored)


def _summary(given: Sequence[int | None], scored: list[Scored]) -> str:
    pairs = [(ours, theirs) for ours, (_, theirs) in zip(given, scored, strict=True) if ours is not None]
    if not pairs:
        return "scores none"
    found = agreement([ours for ours, _ in pairs], [theirs for _, theirs in pairs], 0.95, scored[0][0].top_score)
    kappa = "{kappa:z.2f} [{ci_low:z.2f}, {ci_high:z.2f}]".format_map(found) if "kappa" in found else "undefined"
    return f"{kappa} on {len(pairs)}" + (f" of {len(scored)}" if len(pairs) < len(scored) else "")


if __name__ == "__main__":
    switch_off_telemetry()
    move_caches()
    typer.run(main)
