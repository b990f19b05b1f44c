"""The test splits of the generators."""

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_core.records import ItemSet
from tomflow_data.sources import generated
from tomflow_synth import belief_basics, deduction, implicature

BELIEF_BASICS = Benchmark(
    generated("belief_basics"),
    version=1,
    load=lambda _: ItemSet(belief_basics.generate(1000, "test")),
    options="text",
    breakdowns=("belief", "order"),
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
