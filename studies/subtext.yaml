# The methods of ToMStories at a size for two CPU cores, on the model-written vignettes that come with tomflow.
name: subtext

models:
  smol135:
    source: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2
    billions: 0.135
  smol135-instruct:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    format: chat
    billions: 0.135
  smol360-instruct:
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    format: chat
    billions: 0.362

benchmarks:
  # Models this small pick letters by habit, so options are scored by their text.
  subtext: {options: text}
  open: {source: subtext_open, max_tokens: 16}
  lettered: {source: subtext, shuffles: 1}
  held_out: {source: subtext, where: {split: val, variant: implicit}, options: text}
  written:
    source: subtext
    options: text
    written_by: {model: smol360-instruct, triples: 12, attempts: 2, max_tokens: 200}

inference:
  engine: transformers

grading:
  judge:
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    format: chat
  embedder: {source: sentence-transformers/all-MiniLM-L6-v2, revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41}

probing:
  tasks:
    answer: {benchmark: lettered, label: answer_position, by: variant}
    variant: {benchmark: lettered, label: variant, where: {variant: [implicit, explicit]}}
  steering:
    vignettes: lettered
    layer: variant
    models: [smol360-instruct]
    coefficients: [0.1, 0.2, 0.4, 0.8]
    fallback: 0.2
    stories: 24
    max_tokens: 40
    benchmarks: [held_out]
    evaluate: [contrast_plus, contrast_minus, random_plus, random_minus]
  indicators:
    benchmarks: [subtext, open]
    phrases: 5
    max_tokens: 64
