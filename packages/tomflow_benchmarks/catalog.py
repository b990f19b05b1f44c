"""Every built-in benchmark."""

from tomflow_benchmarks import exploretom, figqa, free_answers, generated, tombench

BENCHMARKS = {
    benchmark.source.name: benchmark
    for benchmark in (
        tombench.BENCHMARK,
        figqa.BENCHMARK,
        exploretom.BENCHMARK,
        generated.BELIEF_STORIES,
        generated.DEDUCTION,
        generated.IMPLICATURE,
        free_answers.SOCIAL_STORIES,
        free_answers.METAPHORS,
    )
}
