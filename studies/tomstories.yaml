# ToMStories (Subbiah, Tsai and McKeown) on its 13 open models, for a cluster with 80 GB GPUs.
# See docs/reference/vignettes-probes-and-steering.md.
# The Llama, Gemma and Mistral models are gated: accept their terms on the Hub, and set HF_TOKEN.
name: tomstories

models:
  llama3.2-1b:
    source: meta-llama/Llama-3.2-1B-Instruct
    family: llama
    billions: 1.24
    <<: &chat {format: chat, dtype: bfloat16}
  llama3.2-3b:
    source: meta-llama/Llama-3.2-3B-Instruct
    family: llama
    billions: 3.21
    <<: *chat
  llama3.1-8b:
    source: meta-llama/Llama-3.1-8B-Instruct
    family: llama
    billions: 8.03
    <<: *chat
  llama3.1-70b:
    source: meta-llama/Llama-3.1-70B-Instruct
    family: llama
    billions: 70.6
    <<: *chat
    inference: {gpus: 4}
  llama3.3-70b:
    source: meta-llama/Llama-3.3-70B-Instruct
    family: llama
    billions: 70.6
    <<: *chat
    inference: {gpus: 4}
  qwen2.5-7b:
    source: Qwen/Qwen2.5-7B-Instruct
    family: qwen
    billions: 7.62
    <<: *chat
  qwen2.5-72b:
    source: Qwen/Qwen2.5-72B-Instruct
    family: qwen
    billions: 72.7
    <<: *chat
    inference: {gpus: 4}
  mistral-7b:
    source: mistralai/Mistral-7B-Instruct-v0.3
    family: mistral
    billions: 7.25
    <<: *chat
  gemma2-9b:
    source: google/gemma-2-9b-it
    family: gemma
    billions: 9.24
    <<: *chat
  gemma2-27b:
    source: google/gemma-2-27b-it
    family: gemma
    billions: 27.2
    <<: *chat
    inference: {gpus: 2}
  phi4:
    source: microsoft/phi-4
    family: phi
    billions: 14.7
    <<: *chat
  r1-qwen-7b:
    source: deepseek-ai/DeepSeek-R1-Distill-Qwen-7B
    family: qwen
    billions: 7.62
    <<: *chat
  r1-llama-8b:
    source: deepseek-ai/DeepSeek-R1-Distill-Llama-8B
    family: llama
    billions: 8.03
    <<: *chat

benchmarks:
  # The paper gives the two reasoning models 1,500 tokens and the others 400. Here all get 1,500.
  choice: {source: tomstories, protocol: official, max_tokens: 1500}
  open: {source: tomstories_open, protocol: official, max_tokens: 1500}
  open_judged: {source: tomstories_open, protocol: official, max_tokens: 1500, grader: rating}
  # All 5,932 vignettes would take 16 GB of hidden states for each 70B model.
  probed: {source: tomstories, stories: 1200, shuffles: 1}
  held_out: {source: tomstories, where: {split: val}, stories: 200, shuffles: 4}
  # Does a model do better on stories from a writer like itself?
  by_llama:
    <<: &written {source: subtext, modes: [generate], shuffles: 4, max_tokens: 1500}
    written_by: {model: llama3.3-70b, triples: 200}
  by_qwen: {<<: *written, written_by: {model: qwen2.5-72b, triples: 200}}
  by_gemma: {<<: *written, written_by: {model: gemma2-27b, triples: 200}}

inference:
  engine: vllm

grading:
  # Of none of the families under test.
  judge: {source: allenai/OLMo-2-0325-32B-Instruct, format: chat, dtype: bfloat16, inference: {gpus: 2}}
  embedder: {source: sentence-transformers/all-MiniLM-L6-v2}

probing:
  tasks:
    answer: {benchmark: probed, label: answer_position, by: variant}
  steering:
    vignettes: probed
    layer: answer
    # The reasoning models would spend their 200 tokens on thought. The 70B ones write one text at a time.
    models: [llama3.2-1b, llama3.2-3b, llama3.1-8b, qwen2.5-7b, mistral-7b, gemma2-9b, phi4]
    benchmarks: [held_out]
  indicators:
    benchmarks: [choice, open, open_judged]
    max_tokens: 1500
