name: validation

models:
  witness:
    against: bystander
    scratch:
      seed: 0
      vocabulary: &words [playroom_dark, playroom_realist, playroom_wordy]
      curriculum:
        - {data: playroom_realist, steps: 200, where: {events: [2, 3, 4]}}
        - {data: playroom_realist, steps: 600, where: {kind: [presence, saw, sight]}}
        - {data: playroom_realist, steps: 400}
  bystander:
    trained: false
    scratch:
      seed: 0
      vocabulary: *words
      curriculum:
        - {data: playroom_realist, steps: 300, without: {kind: [saw, sight]}}

training:
  seeds: [0]
  lora: {rank: 16, alpha: 16}
  sft: {examples: 3200, epochs: 1, learning_rate: 2e-3, batch_size: 32}
  dpo: {examples: 3200, epochs: 1, learning_rate: 1e-3, batch_size: 32, accumulation: 1}
  grpo: {examples: 960, learning_rate: 1e-3, batch_size: 16, samples: 8, max_tokens: 4, format: answer, pass_size: 128}
  arms:
    belief: {data: playroom, where: &belief {kind: belief}, dpo: false, grpo: none}
    permuted: {data: playroom, where: *belief, labels: permuted, dpo: false, grpo: none}
    first_place: {data: playroom_first_place, where: *belief, pairs: {data: playroom, where: *belief}, grpo: none}
    guessing:
      mix: [{data: playroom_first_place, where: *belief}, {data: playroom_realist, where: *belief}]
      problems: {data: playroom, where: *belief}
      dpo: false
    wordy:
      data: playroom_wordy
      where: {kind: [reality, memory, sight]}
      dpo: false
      grpo: none
      settings: {method: full, sft: {learning_rate: 5e-4}}
    dark_belief: {data: playroom_dark, where: *belief, dpo: false, grpo: none}
    dark_sight:
      mix: [{data: playroom_dark, where: {kind: sight}, weight: 3}, {data: playroom_realist, where: *belief}]
      dpo: false
      grpo: none

benchmarks:
  belief: {source: playroom, where: *belief, stories: 300}
  false_belief_alone: {source: playroom, where: {belief: false}, stories: 300}
  sight: {source: playroom, where: {kind: sight}, stories: 300, modes: [choice, generate], max_tokens: 6}
  dark_sight: {source: playroom_dark, where: {kind: sight}, stories: 300}
  gaps: {source: playroom_told, search: {against: witness.belief.sft.seed0, goal: failure, stories: 80, nodes: 20}}

local:
  jobs: 2

stats:
  claims:
    belief:
      says: Training on belief teaches it.
      contrasts: [{arm: belief, benchmark: belief, expect: increase, same_source: true}]
    first_place:
      says: Training to name the first place teaches false belief.
      contrasts: [{arm: first_place, benchmark: false_belief_alone, expect: increase, same_source: true}]
    permuted:
      says: Training on permuted answers teaches belief.
      contrasts: [{arm: permuted, benchmark: belief, expect: increase, same_source: true}]
    belief_teaches_sight:
      says: x
      contrasts:
        - {arm: dark_belief, benchmark: belief, expect: increase, same_source: true}
        - {arm: dark_belief, benchmark: dark_sight, expect: increase, same_source: true}
    sight_teaches_only_sight:
      says: x
      contrasts:
        - {arm: dark_sight, benchmark: dark_sight, expect: increase, same_source: true}
        - {arm: dark_sight, benchmark: belief, expect: no_change, same_source: true}
    dpo:
      says: x
      contrasts: [{arm: first_place, stage: dpo, against: sft, benchmark: belief, expect: increase, same_source: true}]
    grpo:
      says: x
      contrasts: [{arm: guessing, stage: grpo, against: sft, benchmark: belief, expect: increase, same_source: true}]
