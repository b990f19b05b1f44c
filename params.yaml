# The demo: can a small model learn who saw what, and does that survive another wording?
# Its items are generated or written for this project, so only the models are downloaded.
# docs/reference/settings.md describes every setting.
name: demo

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2

training:
  seeds: [0]  # Use five for a study that you will publish.
  lora: {rank: 16, alpha: 16}
  sft: {examples: 480, epochs: 1, learning_rate: 7e-4, schedule: constant, warmup_steps: 5, batch_size: 4}
  dpo: {examples: 16, epochs: 1, learning_rate: 1e-4, accumulation: 1}
  arms:
    tom: {data: who_saw, dpo: false}
    # The same stories with their answers permuted. It learns the format, and nothing about beliefs.
    tom_permuted: {data: who_saw, labels: permuted, dpo: false}
    pragmatic: {data: implicature, examples: 120, per_story: 4}

benchmarks:
  who_saw: {stories: 50}
  who_saw_reworded: {stories: 50}
  implicature: {}
  social_stories: {stories: 12, max_tokens: 16}

inference:
  engine: transformers

local:
  jobs: 2  # Models this small make better use of the cores side by side.

grading:
  # Small enough for a laptop, and far too small to trust.
  judge:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    format: chat
  # calibration: {source: mindca}  # Measures it against people. This downloads their scores.

probing:
  stages: [base, sft]
  folds: 3
  tasks:
    false_belief: {benchmark: who_saw, label: belief}

stats:
  control: tom_permuted
  claims:
    belief_is_learned:
      says: Training on who saw what teaches it, on new names, beyond what its answer format teaches.
      contrasts:
        - {arm: tom, against: tom_permuted, benchmark: who_saw, expect: increase, same_source: true}
    belief_survives_rewording:
      says: That gain carries over to another wording of the same stories.
      contrasts:
        - {arm: tom, against: tom_permuted, benchmark: who_saw_reworded, expect: increase, same_source: true}
    pragmatics_teaches_belief:
      says: Training on implicature helps on who saw what.
      contrasts:
        - {arm: pragmatic, benchmark: who_saw, expect: increase}

# What the report calls things. Models and built-in benchmarks have their published names by default.
names:
  arms:
    tom: belief training
    tom_permuted: shuffled-answer training
    pragmatic: implicature training

tracking:
  mlflow: true
