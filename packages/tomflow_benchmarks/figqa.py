"""Fig-QA's dev split."""

from tomflow_benchmarks.benchmark import Benchmark
from tomflow_data import figqa, sources

BENCHMARK = Benchmark(sources.FIGQA, version=1, load=figqa.load_dev, options="text")
