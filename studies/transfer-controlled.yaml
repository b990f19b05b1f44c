# The transfer study with what it takes to settle it: matched arms, controls and five seeds, on Llama-3-8B.
# It needs a cluster with vLLM. docs/guides/run-the-transfer-study.md describes it, and the files in private/.
name: transfer-controlled

models:
  # 14 jobs share all checkpoints, and two more load the judge. More engines end sooner, if the GPUs are free.
  llama: {source: meta-llama/Meta-Llama-3-8B, dtype: bfloat16, inference: {engines: 14}}

training:
  seeds: [0, 1, 2, 3, 4]
  lora: {rank: 16, alpha: 16}
  # Every arm gets the same examples and steps, so none stops early. `tokens` in place of `examples` matches those.
  sft: {examples: 3000, learning_rate: 2e-4, epochs: 3, checkpoints: [50, 150, 500], gradient_checkpointing: true}
  dpo: {examples: 2000, learning_rate: 5e-6, epochs: 3, beta: 0.3, gradient_checkpointing: true}
  curves: [strange_stories, pmm, false_belief]
  arms:
    tom: {data: exploretom, per_story: 16, domain: tom}
    tom_permuted: {data: exploretom, per_story: 16, labels: permuted}
    # Without the questions, DPO would choose and reject the same answer to most prompts.
    tom_no_question: {data: exploretom, per_story: 16, question: omit, dpo: false}
    logic: {data: proofwriter, domain: logic}  # What the published study calls pragmatic.
    figurative: {data: figqa, domain: pragmatics}
    figurative_permuted: {data: figqa, labels: permuted}
    implicature: {data: imppres, domain: pragmatics}
    tracking: {data: babi_tracking, domain: tracking}

benchmarks:
  strange_stories:
    source: private/strange_stories.csv
    private: true
    domain: tom
    <<: &written
      max_tokens: 96
      samples: 3
      temperature: 0.7
      templates:
        plain: "{story}\nQuestion: {question}\nAnswer:"
        short: "{story}\nQ: {question}\nA:"
        told: "Read this, and answer in a sentence.\n{story}\n{question}\nAnswer:"
    stand_in:
      source: tombench
      where: {task: Strange Story Task}
      without: {dimension: non-literal communication}  # Those items test pragmatics.
      <<: &chosen
        modes: [choice, generate]
        shuffles: 4
        templates:
          plain: "{story}\nQuestion: {question}\n{options}\nAnswer:"
          short: "{story}\nQ: {question}\n{options}\nA:"
          told: "Read this, and give the letter of the best answer.\n{story}\n{question}\n{options}\nAnswer:"
  pmm:
    source: private/pmm.csv
    private: true
    domain: pragmatics
    <<: *written
    stand_in: {source: hu_pragmatics, where: {phenomenon: Metaphor, order: "0"}, <<: *chosen, shuffles: 5}
  # ToMBench's Strange Story task is partly a test of pragmatics, so it is reported with and without those items.
  strange_story_all: {source: tombench, where: {task: Strange Story Task}, <<: *chosen}
  strange_story_literal:
    source: tombench
    where: {task: Strange Story Task}
    without: {dimension: non-literal communication}
    <<: *chosen
  false_belief: {source: tombench, where: {task: False Belief Task}, domain: tom, <<: *chosen}
  pragmatics:
    source: hu_pragmatics
    where: {phenomenon: [Irony, IndirectSpeech, Maxims], order: "0"}
    domain: pragmatics
    <<: *chosen
  figqa: {modes: [choice, generate], shuffles: 2, domain: pragmatics}
  social_stories: *written
  metaphors: *written
  exploretom: {per_story: 16, modes: [choice, generate]}  # It shows whether training worked.
  deduction: {stories: 500}

inference:
  engine: vllm

grading:
  judge: {source: Qwen/Qwen2.5-14B-Instruct, format: chat, dtype: bfloat16}
  calibration: {source: mindca}

stats:
  margin: 0.05
  control: tom_permuted
  people: {file: private/participants.csv, max_score: 2}
  published:
    tests: {strange_stories: strange_stories, pmm: pmm}
    arms: {tom: [tom, tom_no_question], pragmatic: [logic, figurative, implicature]}
  claims:
    tom_hurts:
      says: ToM training hurts models on both tests.
      contrasts:
        - {arm: tom, benchmark: strange_stories, expect: decrease}
        - {arm: tom, benchmark: pmm, expect: decrease}
    inverted_profile:
      says: Pragmatic training helps models more on ToM than on pragmatics, the reverse of children.
      contrasts:
        - {arm: logic, benchmark: strange_stories, expect: increase}
        - {arm: logic, benchmark: strange_stories, minus: pmm, expect: increase}
    dpo_is_selective:
      says: Pragmatic DPO helps ToM but not pragmatics, while pragmatic SFT helps both.
      contrasts:
        - {arm: logic, stage: dpo, benchmark: strange_stories, expect: increase}
        - {arm: logic, stage: dpo, benchmark: pmm, expect: no_change}
        - {arm: logic, benchmark: strange_stories, expect: increase}
        - {arm: logic, benchmark: pmm, expect: increase}
    tom_content_matters:
      says: ToM training helps on ToM beyond what its answer format, or tracking states, teaches.
      contrasts:
        - {arm: tom, against: tom_permuted, benchmark: strange_stories, expect: increase}
        - {arm: tom, against: tracking, benchmark: strange_stories, expect: increase}
    pragmatics_transfers:
      says: Training on figurative language helps on ToM beyond what its answer format teaches.
      contrasts:
        - {arm: figurative, against: figurative_permuted, benchmark: strange_stories, expect: increase}
