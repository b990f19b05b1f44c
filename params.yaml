# The demo: does training on belief stories, or on implicature, change what a small model makes of either?
# Its items are generated or written for this project, so only the models are downloaded.
# docs/study-file.md describes every setting.
name: demo

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2

training:
  seeds: [0]  # Use five for a study that you will publish.
  lora: {rank: 16, alpha: 16}
  sft: {examples: 320, epochs: 2, learning_rate: 5e-4, batch_size: 4, group_size: 4}
  dpo: {examples: 96, epochs: 1, learning_rate: 1e-4, group_size: 4, accumulation: 1}
  arms:
    tom: {data: belief_basics}
    pragmatic: {data: implicature, per_story: 12}

benchmarks:
  belief_basics: {stories: 40}
  implicature: {modes: [choice, generate], max_tokens: 8}
  deduction: {stories: 32}
  social_stories: {max_tokens: 24}
  metaphors: {max_tokens: 24}
  subtext: {stories: 8, options: text}

inference:
  engine: transformers

grading:
  # Small enough for a laptop, and far too small to trust.
  judge:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    format: chat
  # calibration: {source: mindca}  # Measures it against people. This downloads their scores.

probing:
  stages: [base, sft]
  tasks:
    false_belief: {benchmark: belief_basics, label: belief}

stats:
  confidence: 0.95

tracking:
  mlflow: true
