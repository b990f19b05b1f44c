"""The test splits of the generators."""

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_core.records import ItemSet
from tomflow_data.sources import generated
from tomflow_synth import belief_basics, belief_dialogues, belief_stories, deduction, false_belief, implicature

BELIEF_BASICS = Benchmark(
    generated("belief_basics"),
    version=1,
    load=lambda _: ItemSet(belief_basics.generate(1000, "test")),
    options="text",
    breakdowns=("belief", "order"),
)
BELIEF_STORIES = Benchmark(
    generated("belief_stories"),
    version=2,
    load=lambda _: ItemSet(belief_stories.generate(1000, "test")),
    options="text",
    breakdowns=("belief", "order", "about"),
    # Stories are searched for one checkpoint's failures, so any other would seem better on them. Those that
    # a reteller failed on are not the prose that was asked for.
    doubtful=("searched_accuracy", "random_search_accuracy", "template_accuracy"),
)
FALSE_BELIEF = Benchmark(
    generated("false_belief"),
    version=1,
    load=lambda _: ItemSet(false_belief.generate(1000, "test")),
    options="text",
    breakdowns=("task", "variant", "belief"),
    headline=("scenario", "accuracy"),
)
BELIEF_DIALOGUES = Benchmark(
    generated("belief_dialogues"),
    version=1,
    load=lambda _: ItemSet(belief_dialogues.generate(1000, "test")),
    options="text",
    breakdowns=("setting", "type", "access"),
    headline=("all", "accuracy"),
)
DEDUCTION = Benchmark(
    generated("deduction"), version=1, load=lambda _: ItemSet(deduction.generate(1000, "test")), options="text"
)
IMPLICATURE = Benchmark(
    generated("implicature"),
    version=1,
    load=lambda _: ItemSet(implicature.generate(30, "test")),  # Each held-out question once.
    options="text",
    breakdowns=("kind", "meaning"),
)
