# ToM training against figurative-language training, on real data, at a size for two CPU cores.
name: pilot

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2

training:
  seeds: [0]
  lora: {rank: 16, alpha: 16}
  sft: {examples: 1200, epochs: 1, learning_rate: 5e-4, warmup_steps: 5}
  dpo: {examples: 320, epochs: 1, learning_rate: 5e-5, accumulation: 1}
  arms:
    tom: {data: exploretom, per_story: 8}
    figurative: {data: figqa}

# A model this small picks letters by habit, so ToMBench's options are scored by their text.
benchmarks:
  strange_story: {source: tombench, where: {task: Strange Story Task}, stories: 100, options: text}
  false_belief: {source: tombench, where: {task: False Belief Task}, stories: 50, options: text}
  figqa: {stories: 250}
  exploretom: {stories: 50, per_story: 8}

inference:
  engine: transformers

stats:
  confidence: 0.95
