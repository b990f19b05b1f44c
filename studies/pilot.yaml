# The transfer study on real data, at a size for two CPU cores.
name: pilot

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2

training:
  seeds: [0, 1, 2]
  lora: {rank: 16, alpha: 16}
  sft: {examples: 192, epochs: 1, learning_rate: 7e-4, schedule: constant, warmup_steps: 5, batch_size: 4}
  dpo: {examples: 48, epochs: 1, learning_rate: 1e-4, batch_size: 4, accumulation: 1}
  arms:
    tom: {data: exploretom, per_story: 8, domain: tom, dpo: false}
    tom_permuted: {data: exploretom, per_story: 8, labels: permuted, dpo: false}
    tom_no_question: {data: exploretom, per_story: 8, question: omit, dpo: false}
    logic: {data: proofwriter, domain: logic}  # What the published study calls pragmatic.
    figurative: {data: figqa, domain: pragmatics, dpo: false}
    # This model can learn these stories, so the arm shows that the study finds a gain in belief where there is one.
    belief: {data: who_saw, examples: 480, domain: tom, dpo: false}
    belief_permuted: {data: who_saw, examples: 480, labels: permuted, dpo: false}

# A model this small picks letters by habit, so options are scored by their text.
benchmarks:
  strange_story_literal:  # The other items of this task test pragmatics.
    source: tombench
    where: {task: Strange Story Task}
    stories: 80
    without: {dimension: non-literal communication}
    options: text
    domain: tom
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
  figqa: {stories: 50, domain: pragmatics}
  exploretom: {stories: 12, per_story: 8}
  who_saw: {stories: 50}
  who_saw_reworded: {stories: 50}

inference:
  engine: transformers

local:
  jobs: 2

stats:
  confidence: 0.95
  margin: 0.05
  control: tom_permuted
  published:
    tests: {strange_stories: strange_story_literal, pmm: pragmatics}
    arms: {tom: [tom, tom_no_question], pragmatic: [logic, figurative]}
  claims:
    belief_is_learned:
      says: Training on who saw what teaches it, on new names, beyond what its answer format teaches.
      contrasts:
        - {arm: belief, against: belief_permuted, benchmark: who_saw, expect: increase, same_source: true}
    belief_survives_rewording:
      says: That gain carries over to another wording of the same stories.
      contrasts:
        - {arm: belief, against: belief_permuted, benchmark: who_saw_reworded, expect: increase, same_source: true}
    belief_transfers:
      says: That gain carries over to ToMBench's false-belief task.
      contrasts:
        - {arm: belief, against: belief_permuted, benchmark: false_belief, expect: increase}
    tom_content_matters:
      says: Training on ExploreToM helps on ToM beyond what its answer format teaches.
      contrasts:
        - {arm: tom, against: tom_permuted, benchmark: false_belief, expect: increase}
    tom_hurts:
      says: ToM training hurts models on both tests.
      contrasts:
        - {arm: tom, benchmark: strange_story_literal, expect: decrease}
        - {arm: tom, benchmark: pragmatics, expect: decrease}
    inverted_profile:
      says: Pragmatic training helps models more on ToM than on pragmatics, the reverse of children.
      contrasts:
        - {arm: logic, benchmark: strange_story_literal, expect: increase}
        - {arm: logic, benchmark: strange_story_literal, minus: pragmatics, expect: increase}
    dpo_is_selective:
      says: Pragmatic DPO helps ToM but not pragmatics, while pragmatic SFT helps both.
      contrasts:
        - {arm: logic, stage: dpo, benchmark: strange_story_literal, expect: increase}
        - {arm: logic, stage: dpo, benchmark: pragmatics, expect: no_change}
        - {arm: logic, benchmark: strange_story_literal, expect: increase}
        - {arm: logic, benchmark: pragmatics, expect: increase}
