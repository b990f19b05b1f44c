"""Fig-QA's dev split."""

from tomflow_benchmarks.benchmark import Benchmark, Reference
from tomflow_core.findings import Who
from tomflow_data import figqa, sources

BENCHMARK = Benchmark(
    sources.FIGQA,
    version=1,
    load=figqa.load_dev,
    options="text",
    references=(Reference(Who.PEOPLE, 0.944, "Liu et al. (2022), on the test split, which has no public labels"),),
)
