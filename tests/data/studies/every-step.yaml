# Every step of the first release, as small as it can be. The tests script the hosted models, so none is ever called.
name: every-step

models:
  tiny: {source: tiny-random, billions: 1}
  split: {source: tiny-random, format: chat, trained: false, inference: {jobs: 2}}
  far: {source: far, api: &api {base_url: "http://service.invalid/v1"}}

training:
  lora: {rank: 4}
  sft: {examples: 48, epochs: 6, learning_rate: 2e-2, checkpoints: [1]}
  dpo: {examples: 4, batch_size: 2, epochs: 1, accumulation: 1}
  grpo: {examples: 8, format: answer, max_tokens: 24}
  curves: [belief_basics]
  arms:
    tom: {data: belief_basics}
    own: {data: train.csv, examples: 8, dpo: false, grpo: none}

benchmarks:
  belief_basics: {stories: 4, modes: [choice, generate], max_tokens: 6}
  worded:
    source: implicature
    stories: 3
    templates: {short: "{story} {question} {options}"}
    shots: 1
    no_story: true
  thought: {source: deduction, stories: 2, per_story: 1, reasoning: before, reasoning_tokens: 4}
  explained: {source: deduction, stories: 2, per_story: 1, reasoning: after, reasoning_tokens: 4, max_tokens: 4}
  sampled: {source: deduction, stories: 2, per_story: 1, temperature: 1, samples: 2, max_tokens: 4}
  metaphors: {stories: 4, max_tokens: 6}
  compared: {source: implicature, stories: 2, grader: reference, max_tokens: 4}
  rated: {source: subtext_open, stories: 2, grader: rating, max_tokens: 4}
  subtext_open: {stories: 2, max_tokens: 4}
  subtext: {stories: 10, shuffles: 2}
  held_out: {source: subtext, where: {split: val}, stories: 2}
  written: {source: subtext, written_by: {model: far, triples: 3}}
  prose: {source: belief_stories, stories: 2, per_story: 1, retold_by: {model: {source: reteller, api: *api}}}
  searched: {source: belief_stories, options: letters, search: {against: far.base, stories: 2, nodes: 2}}
  repeated_games: {sets: 2, rounds: 2, modes: [generate], max_tokens: 4}
  secret: {source: secret.csv, private: true, send_to_hosted: true}

grading:
  panel:
    near: {source: tiny-random, format: chat}
    far: {source: judge, api: *api}
  embedder: {source: tiny-random}
  min_label_probability: 0
  max_unjudged: 1
  calibration: {source: scored.csv}

probing:
  stages: [base]
  folds: 2
  tasks:
    answer: {benchmark: subtext, label: answer_position, by: variant}
    belief: {benchmark: belief_basics, label: belief}
  steering:
    vignettes: subtext
    models: [tiny]
    layer: belief
    coefficients: [0.5]
    doses: [1]
    stories: 2
    max_tokens: 4
    benchmarks: [held_out]
    evaluate: [contrast_plus, random_plus]
  indicators: {benchmarks: [subtext], max_tokens: 6, other_thresholds: []}

stats:
  people: {file: people.csv, max_score: 2}
  claims:
    helps: {says: It helps., contrasts: [{arm: tom, benchmark: worded, expect: increase}]}
