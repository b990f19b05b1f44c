# The transfer study on real data, at a size for two CPU cores.
name: pilot

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2

training:
  seeds: [0, 1, 2]
  lora: {rank: 16, alpha: 16}
  sft: {examples: 320, epochs: 1, learning_rate: 1e-3, warmup_steps: 3, checkpoints: [10]}
  dpo: {examples: 96, epochs: 1, learning_rate: 1e-4, accumulation: 1}
  curves: [false_belief]
  arms:
    tom: {data: exploretom, per_story: 8, domain: tom}
    tom_no_question: {data: exploretom, per_story: 8, question: omit, dpo: false}
    format_control: {data: exploretom, per_story: 8, question: copy, dpo: false}
    logic: {data: deduction, domain: logic}  # What the published study calls pragmatic.
    figurative: {data: figqa, domain: pragmatics, dpo: false}

# A model this small picks letters by habit, so options are scored by their text.
benchmarks:
  strange_story: {source: tombench, where: {task: Strange Story Task}, stories: 60, options: text, domain: tom}
  strange_story_literal:
    source: tombench
    where: {task: Strange Story Task}
    stories: 60
    without: {dimension: non-literal communication}
    options: text
  false_belief:
    source: tombench
    where: {task: False Belief Task}
    stories: 30
    options: text
    modes: [choice, generate]
    max_tokens: 8
    domain: tom
  pragmatics:
    source: hu_pragmatics
    where: {phenomenon: [Metaphor, Irony, IndirectSpeech, Maxims], order: 0}
    options: text
    domain: pragmatics
  figqa: {stories: 80, domain: pragmatics}
  exploretom: {stories: 12, per_story: 8, domain: tom}

inference:
  engine: transformers

stats:
  confidence: 0.95
  margin: 0.05
  control: format_control
  published:
    tests: {strange_stories: strange_story, pmm: pragmatics}
    arms: {tom: [tom, tom_no_question], pragmatic: [logic, figurative]}
  claims:
    tom_hurts:
      says: ToM training hurts models on both tests.
      contrasts:
        - {arm: tom, benchmark: strange_story, expect: decrease}
        - {arm: tom, benchmark: pragmatics, expect: decrease}
    inverted_profile:
      says: Pragmatic training helps models more on ToM than on pragmatics, the reverse of children.
      contrasts:
        - {arm: logic, benchmark: strange_story, expect: increase}
        - {arm: logic, benchmark: strange_story, minus: pragmatics, expect: increase}
    dpo_is_selective:
      says: Pragmatic DPO helps ToM but not pragmatics, while pragmatic SFT helps both.
      contrasts:
        - {arm: logic, stage: dpo, benchmark: strange_story, expect: increase}
        - {arm: logic, stage: dpo, benchmark: pragmatics, expect: no_change}
        - {arm: logic, benchmark: strange_story, expect: increase}
        - {arm: logic, benchmark: pragmatics, expect: increase}
