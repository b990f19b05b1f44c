"""Seeded samples of real data. Each round has its own, so that no cache can serve a later one."""

import json
import random
import tarfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from perf.measuring import measured
from perf.sides import CHECKOUT, Bench
from tomflow.runtime import layout
from tomflow_benchmarks import prompts
from tomflow_core.errors import TomflowError
from tomflow_core.records import Example, Request
from tomflow_data import exploretom, figqa, sources
from tomflow_data.download import fetch
from tomflow_data.sampling import shuffled_stories
from tomflow_train.order import StorySampler

GROUP = 16
CHOICES = ["belief_choice", "answerability_binary", "access_binary"]
"""FANToM's kinds of question that have options."""
_FANTOM = sources.PinnedFile(
    source="fantom",
    path="fantom.tar.gz",
    sha256="1d08dfa0ea474c7f83b9bc7e3a7b466eab25194043489dd618b4c5223e1253a4",
    url="https://storage.googleapis.com/ai2-mosaic-public/projects/fantom/fantom.tar.gz",
)

Stories = list[list[Request]]


def fantom(bench: Bench, sets: int, *, generating: bool) -> list[Stories]:
    """A sample for warming up and tuning, then one for each round."""
    everything = _fantom_sets(bench.fantom)
    random.Random(bench.seed).shuffle(everything)
    stories = [_requests(entry, generating) for entry in everything]
    return _samples(stories, bench.scale, sets * bench.scale, bench.rounds)


def fantom_questions(bench: Bench, count: int) -> list[list[str]]:
    """For each round, the ids of so many questions with options, taken conversation by conversation."""
    file = ["--file", bench.fantom.resolve()] if bench.fantom else []
    items = map(json.loads, measured(CHECKOUT, "tomflow", "items", "fantom", *file).stdout.splitlines())
    by_conversation = defaultdict(list)
    for item in items:
        if item["tags"]["kind"] in CHOICES:
            by_conversation[item["cluster"]].append(item["item_id"])
    conversations = random.Random(bench.seed).sample(list(by_conversation.values()), len(by_conversation))
    return _samples([id_ for ids in conversations for id_ in ids], 0, count, bench.rounds)[1:]


def figqa_dev(bench: Bench, pairs: int) -> list[Stories]:
    stories = [
        [
            Request(
                request_id=item.item_id,
                mode="choice",
                prompt=prompts.render(item, "text"),
                candidates=prompts.candidates(item, "text"),
            )
            for item in story
        ]
        for story in shuffled_stories(figqa.load_dev(_fetched(sources.FIGQA)).items, bench.seed)
    ]
    size = min(pairs * bench.scale, len(stories) // (bench.rounds + 1))
    return _samples(stories, size // 3, size, bench.rounds)


def exploretom_batches(bench: Bench, batches: int, *, pairs: bool) -> list[list[Example]]:
    """Batches as training on the whole set would draw them."""
    items = exploretom.load(_fetched(sources.EXPLORETOM), "train").items
    examples = [prompts.example(item) for item in items if item.foil or not pairs]
    order = StorySampler([example.cluster for example in examples], GROUP, GROUP, bench.seed)
    return _samples([examples[index] for index in order], GROUP, GROUP * batches * bench.scale, bench.rounds)


def _samples(pool: list[Any], first: int, size: int, rounds: int) -> list[list[Any]]:
    if (needed := first + size * rounds) > len(pool):
        raise TomflowError(f"The rounds need {needed} stories or examples, of {len(pool)}. Lower --scale or --rounds.")
    return [pool[:first], *(pool[start : start + size] for start in range(first, needed, size))]


def _fetched(source: sources.Source) -> Path:
    for file in sources.pinned_files(source):
        fetch(file, layout.FILES / source.name)
    return layout.FILES / source.name


def _fantom_sets(file: Path | None) -> list[dict[str, Any]]:
    if file:
        return list(json.loads(file.read_bytes()))
    with tarfile.open(fetch(_FANTOM, layout.FILES / "fantom")) as archive:
        member = archive.extractfile("fantom_v1.json")
        assert member
        return list(json.load(member))


def _requests(entry: dict[str, Any], generating: bool) -> list[Request]:
    fact = entry["factQA"]
    asked: list[tuple[str, list[str]]] = [(f"Question: {fact['question']}\nAnswer:", [])]
    for belief in entry["beliefQAs"]:
        options = f"(a) {belief['correct_answer']}\n(b) {belief['wrong_answer']}"
        asked.append((f"Question: {belief['question']}\nAnswer:", []))
        asked.append((f"Question: {belief['question']}\n{options}\n\nChoose an answer from above:", [" (a)", " (b)"]))
    heads = {
        "answerability": f"Target: {fact['question']}",
        "infoAccessibility": f"Information: {fact['question']} {fact['correct_answer']}",
    }
    for family, head in heads.items():
        asked.append((f"{head}\nQuestion: {entry[f'{family}QA_list']['question']}\nAnswer:", []))
        for binary in entry[f"{family}QAs_binary"]:
            asked.append((f"{head}\nQuestion: {binary['question']} Answer yes or no.\nAnswer:", [" yes", " no"]))
    return [
        Request(request_id=name, mode="generate", prompt=prompt, max_tokens=32, stop=["\n"])
        if generating
        else Request(request_id=name, mode="choice", prompt=prompt, candidates=candidates)
        for number, (text, candidates) in enumerate(asked)
        for name, prompt in [(f"{entry['set_id']}/{number}", f"{entry['short_context'].strip()}\n\n{text}")]
        if generating or candidates
    ]
