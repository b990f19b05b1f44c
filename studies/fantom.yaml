# FANToM rerun on a list of models: a stratified sample of 174 sets, with three graders on the same replies.
# It needs a GPU or a service. docs/reference/benchmarks.md describes its metrics.
name: fantom

models:
  llama8b: {source: meta-llama/Llama-3.1-8B-Instruct, format: chat, dtype: bfloat16}
  # `against` estimates the difference between two models on the same questions.
  qwen7b: {source: Qwen/Qwen2.5-7B-Instruct, format: chat, dtype: bfloat16, against: llama8b}
  # gpt:
  #   source: gpt-5.5
  #   against: llama8b
  #   api: {base_url: https://api.openai.com/v1, reasoning_tokens: 4000, token_budget: 10000000}

# The three have the same prompts, so each model answers once.
benchmarks:
  fantom_judged: {source: fantom, sets: 174, reasoning: after, grader: reference}
  fantom_read: {source: fantom, sets: 174, reasoning: after}
  fantom_official: {source: fantom, sets: 174, reasoning: after, protocol: official}

inference:
  engine: vllm

grading:
  judge: {source: Qwen/Qwen2.5-14B-Instruct, format: chat, dtype: bfloat16}
  embedder: {source: sentence-transformers/all-roberta-large-v1}
  # MIND-CA has no answers like these. To calibrate the judge, have people score `tomflow sheet ratings/ann.xlsx`.
  # ratings: [ratings/ann.xlsx]

# FANToM has many metrics, and their effects are corrected together. Declare the one that you expect before you run.
# stats:
#   claims:
#     qwen_leads:
#       says: Qwen gets more whole sets of questions right than Llama.
#       contrasts: [{model: qwen7b, benchmark: fantom_read, metric: all_generation, expect: increase}]
