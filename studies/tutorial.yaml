# The study of docs/tutorial.md. Its two spreadsheets were filled in from model-written templates.
name: tutorial

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2

training:
  seeds: [0, 1, 2]
  sft: {examples: all, epochs: 1, learning_rate: 7e-4, schedule: constant, warmup_steps: 5, batch_size: 4}
  arms:
    belief: {data: ./training.csv}
    permuted: {data: ./training.csv, labels: permuted}
  allow_overlap: {belief: [familiar, new], permuted: [familiar, new]}

benchmarks:
  familiar: {source: ./test.csv, where: {plot: familiar}, options: text}
  new: {source: ./test.csv, where: {plot: new}, options: text}

stats:
  control: permuted
  claims:
    learned:
      says: Training teaches the model who saw the move, on plots like those it was trained on.
      contrasts:
        - {arm: belief, against: permuted, benchmark: familiar, expect: increase, same_source: true}
    general:
      says: It also teaches that on new plots.
      contrasts:
        - {arm: belief, against: permuted, benchmark: new, expect: increase, same_source: true}

names:
  arms: {belief: Belief training, permuted: Permuted control}
  benchmarks: {familiar: Familiar plots, new: New plots}

local:
  jobs: 2
