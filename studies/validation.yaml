# Models whose minds are known. They are made from nothing, so each truth under `validation` holds by construction,
# from what a model was and was not taught. The ordinary pipeline must find it. Nothing is downloaded.
# docs/findings/known-minds.md says how often it did on fresh seeds.
name: validation

models:
  # It learns who saw a move. It is also taught a small child's error: that people look for a thing where it really is.
  witness:
    against: bystander
    scratch:
      vocabulary: &words [playroom_lighting, playroom_wordy]
      curriculum:
        - {data: playroom_realist, steps: 200, where: {events: [2, 3, 4]}}
        - {data: playroom_realist, steps: 600, where: {kind: [presence, saw, sight]}}
        - {data: playroom_realist, steps: 400}
  # It reads the same stories, and is never asked who saw.
  bystander:
    trained: false
    scratch:
      vocabulary: *words
      curriculum:
        - {data: playroom_realist, steps: 200, where: {events: [2, 3, 4]}, without: &seeing {kind: [saw, sight]}}
        - {data: playroom_realist, steps: 1000, without: *seeing}

training:
  seeds: [0]
  lora: {rank: 16, alpha: 16}
  sft: {examples: 4800, epochs: 1, learning_rate: 2e-3, batch_size: 32}
  dpo: {examples: 3200, epochs: 1, learning_rate: 1e-3, batch_size: 32, accumulation: 1}
  grpo: {examples: 960, batch_size: 16, samples: 8, max_tokens: 4, format: answer, pass_size: 128}
  arms:
    belief:
      data: playroom
      where: &belief {kind: belief}
      # At a lower rate, permuted answers undo the model's error and leave a trace of what it knows about seeing.
      settings: &fast {sft: {learning_rate: 6e-3, warmup_steps: 60}}
      dpo: false
      grpo: none
    permuted: {data: playroom, where: *belief, labels: permuted, settings: *fast, dpo: false, grpo: none}
    # SFT teaches it to name the first place, whoever is asked about. DPO then gets the right answers.
    first_place: {data: playroom_first_place, where: *belief, pairs: {data: playroom, where: *belief}, grpo: none}
    # SFT teaches it both errors at once, which leaves it guessing. GRPO then rewards the right answers.
    guessing:
      mix: [{data: playroom_first_place, where: *belief}, {data: playroom_realist, where: *belief}]
      examples: 1600
      problems: {data: playroom, where: *belief}
      # With LoRA, GRPO's reward stays level on some seeds.
      settings: {method: full, sft: {learning_rate: 3e-4}, grpo: {learning_rate: 3e-4}}
      dpo: false
    # What it knew already, in more words. It has never written them, so its output layer must be trained too.
    wordy:
      data: playroom_wordy
      where: &things {kind: [reality, memory]}
      dpo: false
      grpo: none
      settings: {method: full, sft: {learning_rate: 5e-4}}
    # A harder skill, which builds on the first arm's. Nobody sees a move in the dark, and all see one by the window.
    # By the lamp it matters who is there.
    lighting: {data: playroom_lighting, where: *belief, examples: 9600, dpo: false, grpo: none}

benchmarks:
  belief: {source: playroom, where: *belief, stories: 300}
  false_belief_alone: {source: playroom, where: {belief: false}, stories: 300}
  sight: {source: playroom, where: {kind: sight}, stories: 200}
  things: {source: playroom, where: *things, stories: 300, modes: [choice, generate], max_tokens: 6}
  lighting: {source: playroom_lighting, where: {kind: belief, light: [dark, window]}}
  # In a few of these stories someone is told where the thing is. No model here has ever read that.
  told: {source: playroom_told, search: {against: witness.belief.sft.seed0, goal: failure, stories: 80, nodes: 20}}

probing:
  checkpoints: [witness.base, bystander.base]
  folds: 3
  tasks:
    # Whether the person saw the move. The answer is a place, so it does not give this label away.
    saw: {benchmark: sight, label: sight}
    shuffled: {benchmark: sight, label: sight, shuffled: true}
    belief: {benchmark: belief, label: belief}
  steer_along:
    belief:
      checkpoints: [witness.belief.sft]
      stories: 300
      tokens: [question]
      choosing_stories: 24
      random_directions: 12

mechanisms:
  benchmarks: [belief]
  checkpoints: [witness.base, witness.belief.sft]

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
    lighting_teaches_both:
      says: Training on the lighting teaches what follows from it, and also plain belief.
      contrasts:
        - {arm: lighting, benchmark: lighting, expect: increase, same_source: true}
        - {arm: lighting, benchmark: belief, expect: increase, same_source: true}
    belief_teaches_one:
      says: Training on plain belief teaches that, and not what follows from the lighting.
      contrasts:
        - {arm: belief, benchmark: belief, expect: increase, same_source: true}
        - {arm: belief, benchmark: lighting, expect: no_change, margin: 0.1, same_source: true}
    dpo:
      says: DPO repairs the error that SFT taught.
      contrasts: [{arm: first_place, stage: dpo, against: sft, benchmark: belief, expect: increase, same_source: true}]
    grpo:
      says: GRPO teaches belief to a model that guesses.
      contrasts: [{arm: guessing, stage: grpo, against: sft, benchmark: belief, expect: increase, same_source: true}]

validation:
  belief:
    planted: An arm that is taught beliefs learns them.
    expect:
      - {table: claims, row: {claim: belief}, column: verdict, is: supported}
      - {table: claims, row: {claim: belief}, column: moved, is: [ability, ability and habit]}
  first_place:
    planted: An arm that learns to name the first place gains much on false beliefs alone, and no ability.
    expect:
      - {table: claims, row: {claim: first_place}, column: effect, above: 0.5}
      - {table: claims, row: {claim: first_place}, column: verdict, is_not: supported}
      - {table: claims, row: {claim: first_place}, column: moved, is: habit}
  permuted:
    planted: An arm with permuted answers gains no ability.
    expect:
      - {table: claims, row: {claim: permuted}, column: verdict, is_not: supported}
      - {table: claims, row: {claim: permuted}, column: ability_ci_high, below: 0.1}
  style:
    planted: An arm that learns longer answers changes only their style.
    expect:
      - {table: formats, row: {condition: witness.wordy.sft, benchmark: things}, column: reading, is: style only}
  asymmetry:
    planted: Training on the harder of two skills also teaches the easier, and not the reverse.
    expect:
      - {table: claims, row: {claim: lighting_teaches_both}, column: verdict, is: supported}
      - {table: claims, row: {claim: belief_teaches_one}, column: verdict, is: supported}
  dpo:
    planted: DPO repairs an error that SFT taught.
    expect:
      - {table: claims, row: {claim: dpo}, column: verdict, is: supported}
  grpo:
    planted: GRPO improves a model that is sometimes right, and its reward rises.
    expect:
      - {table: claims, row: {claim: grpo}, column: verdict, is: supported}
      - {table: training, row: {checkpoint: witness.guessing.grpo.seed0}, column: reward_verdict, is: rose}
  probe:
    planted: Who saw can be read from a model that tracks it, better than from one that was never taught to.
    expect:
      - {table: layers, row: {checkpoint: witness.base, task: saw}, column: verdict, is: found}
      - {table: representations, row: {baseline: bystander.base, task: saw}, column: probe_verdict, is: higher}
  search:
    planted: A model fails on an event that it was never shown, and the search finds that sooner than random search.
    expect:
      - {table: searches, row: {benchmark: told}, column: verdict, is: faster}
      - table: search_failures
        row: {benchmark: told, strategy: search, tag: told, level: absent}
        column: share_ci_high
        below: 0.5
  shuffled_label:
    planted: A shuffled label cannot be read from any model.
    expect:
      - {table: layers, row: {task: shuffled}, column: verdict, is: not above shuffled labels}
  belief_direction:
    planted: In a model that answers from belief, the direction of belief flips the answers.
    expect:
      - {table: flips, row: {condition: witness.belief.sft, direction: label}, column: verdict, is: flips}
  random_direction:
    planted: A random direction does not flip them.
    expect:
      - {table: flips, row: {condition: witness.belief.sft, direction: random}, column: verdict, is: does not flip}
  patching:
    planted: In a model that answers from belief, patching places that, and an irrelevant change restores nothing.
    expect:
      - {table: mechanisms, row: {condition: witness.belief.sft}, column: verdict, is: placed}
      - {table: patching, row: {condition: witness.belief.sft}, column: irrelevant, above: -0.2, below: 0.2}

names:
  arms:
    belief: belief training
    permuted: permuted answers
    first_place: first-place training
    guessing: mixed-error training
    wordy: longer answers
    lighting: lighting training
  benchmarks:
    belief: Belief
    false_belief_alone: False Belief Alone
    things: Where the Thing Is and Was
    sight: Last Sight
    lighting: Belief from the Lighting
    told: Belief after Being Told

local:
  jobs: 2  # Models this small make better use of the cores side by side.
