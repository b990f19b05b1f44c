# Fresh problems, adversarial search, GRPO, inverse planning and repeated games, at a size for two CPU cores.
name: beyond

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2
  second:  # Do the stories that the first one fails trouble another model too?
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    format: chat
    trained: false

training:
  seeds: [0]
  sft: {examples: 240, epochs: 1, learning_rate: 5e-4}
  # A model this small never writes the tags of `format: reasoning`, so it could earn no reward there.
  grpo: {examples: 96, format: answer, max_tokens: 8, batch_size: 4, samples: 8, learning_rate: 1e-4}
  arms:
    stories: {data: belief_stories, problems: {data: belief_stories, per_story: 2}}

benchmarks:
  belief_stories: {stories: 30, modes: [choice, generate], max_tokens: 8}
  false_belief: {stories: 12}
  belief_dialogues: {stories: 9}
  searched:
    source: belief_stories
    search: {against: smol.base, stories: 16, nodes: 16}
  prose:
    source: belief_stories
    stories: 4
    rewrites: belief_stories
    retold_by:
      attempts: 1
      max_tokens: 220
      model:
        source: HuggingFaceTB/SmolLM2-135M-Instruct
        revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
        format: chat
  mmtom_qa: {stories: 48, per_story: 1, shuffles: 2, inverse_planning: true}
  repeated_games: {sets: 24, rounds: 10}

inference:
  engine: transformers
