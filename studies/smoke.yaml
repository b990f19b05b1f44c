# Every stage on a tiny random model, with no download. It tests an installation or a cluster; its numbers mean nothing.
name: smoke

models:
  tiny: {source: tiny-random}

training:
  seeds: [0]
  lora: {rank: 4, alpha: 8}
  sft: {examples: 32, epochs: 2, learning_rate: 1e-2}
  dpo: {examples: 16, epochs: 1, learning_rate: 1e-3, accumulation: 1}
  arms:
    tom: {data: belief_basics}

benchmarks:
  belief_basics: {stories: 8, modes: [choice, generate], max_tokens: 8}
  implicature: {stories: 8, options: letters}
  metaphors: {stories: 6, max_tokens: 8}

inference:
  engine: transformers

grading:
  judge: {source: tiny-random, format: chat}
  min_label_probability: 0  # A random model has no liking for labels.

probing:
  stages: [sft]
  folds: 2
  baselines: false  # They would compare one random model with another.
  tasks:
    belief: {benchmark: belief_basics, label: belief}

stats:
  confidence: 0.95
