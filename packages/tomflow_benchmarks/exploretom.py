"""The ExploreToM stories that are held out from training."""

from functools import partial

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_data import exploretom, sources

BENCHMARK = Benchmark(
    sources.EXPLORETOM,
    version=1,
    load=partial(exploretom.load, split="test"),
    options="text",
    breakdowns=("kind", "order"),
)
