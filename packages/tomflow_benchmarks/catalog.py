"""Every built-in benchmark."""

from tomflow_benchmarks import (
    adv_csfb,
    bigtom,
    exploretom,
    fantom,
    figqa,
    free_answers,
    generated,
    hitom,
    hu_pragmatics,
    mmtom_qa,
    muma_tom,
    opentom,
    subtext,
    tombench,
    tomi,
    tomstories,
)

BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        fantom.SHORT,
        fantom.FULL,
        tombench.BENCHMARK,
        tombench.CHINESE,
        hu_pragmatics.BENCHMARK,
        hu_pragmatics.NO_STORY,
        figqa.BENCHMARK,
        bigtom.BENCHMARK,
        tomi.BENCHMARK,
        hitom.BENCHMARK,
        opentom.BENCHMARK,
        adv_csfb.BENCHMARK,
        mmtom_qa.BENCHMARK,
        muma_tom.BENCHMARK,
        exploretom.BENCHMARK,
        tomstories.BENCHMARK,
        tomstories.OPEN,
        generated.BELIEF_BASICS,
        generated.DEDUCTION,
        generated.IMPLICATURE,
        free_answers.SOCIAL_STORIES,
        free_answers.METAPHORS,
        subtext.BENCHMARK,
        subtext.OPEN,
    )
}
