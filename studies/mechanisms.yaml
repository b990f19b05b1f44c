# Where does the demo's model keep what it learns about belief? Patching, the adapter by layer, probes and steering,
# before and after training. docs/findings/mechanisms.md has the results.
name: mechanisms

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2

# As in the demo.
training:
  seeds: [0]  # Use five for a study that you will publish.
  lora: {rank: 16, alpha: 16}
  sft: {examples: 480, epochs: 1, learning_rate: 7e-4, schedule: constant, warmup_steps: 5, batch_size: 4}
  arms:
    tom: {data: who_saw, dpo: false}

benchmarks:
  who_saw: {stories: 100}
  who_saw_reworded: {stories: 50}  # Shows how narrow the skill is.

inference:
  engine: transformers

mechanisms:
  benchmarks: [who_saw, who_saw_reworded]
  pairs: 25
  layer_step: 3
  band: 5

probing:
  folds: 3
  tasks:
    belief: {benchmark: who_saw, label: belief}
  steer_along:
    # Fewer choices and random directions than the defaults, which are for a GPU.
    belief: {layers: [6, 12, 18, 24], strengths: [1, 2], choosing_stories: 8, random_directions: 6}

names:
  arms:
    tom: belief training
