# The published transfer study: Llama-3-8B, ToM against "pragmatic" training, one seed, no controls.
# It needs a cluster with vLLM. docs/guides/run-the-transfer-study.md describes it, and the files in private/.
name: transfer-replication

models:
  llama: {source: meta-llama/Meta-Llama-3-8B, dtype: bfloat16}

training:
  seeds: [42]
  lora: {rank: 16, alpha: 16}
  sft:
    examples: all
    learning_rate: 2e-4
    epochs: 3
    batch_size: 2
    accumulation: 4
    group_size: 1
    max_length: 2048
    neftune: 5
    supervise: all
    early_stopping: {held_out: 0.05, every: 200, patience: 2}
  dpo:
    examples: all
    beta: 0.3
    learning_rate: 5e-6
    epochs: 3
    batch_size: 1
    accumulation: 32
    group_size: 1
    max_length: 2048
    gradient_checkpointing: true
    early_stopping: {held_out: 0.1, every: 100, patience: null}
  arms:
    tom:
      domain: tom
      data: facebook/ExploreToM
      revision: a4ac6f257e0034945f829716047ae6306dc625a0
      columns: {story: story_structure, answer: expected_answer}
      ignore: others  # Such as the story in prose, which the published recipe does not use.
      take: first
      examples: 6000
      question: omit  # As published.
      pairs:
        mix:
          - {data: Doctor-Shotgun/theory-of-mind-dpo, ignore: others}
          - {data: onyrotssih/social-i-qa-orpo-dpo-10k, ignore: others}
          - {data: shayanfirouzian/SocialReasoning_DPO, ignore: others}
    pragmatic:
      domain: pragmatics
      mix:
        - {data: argilla/synthetic-concise-reasoning-sft, ignore: others}
        - data: lighteval/synthetic_reasoning_natural
          config: hard
          columns: {prompt: question, completion: target}
          ignore: others
      pairs:
        mix:
          - {data: flammenai/casual-conversation-DPO, ignore: others}
          - {data: minchyeom/Thinker-DPO, columns: {prompt: user}, ignore: others}
          - {data: clembench-playpen/DPO_dialogue_1neg_old, ignore: others}

# The published tests take free answers, so generation leads on the stand-ins too.
benchmarks:
  strange_stories:
    source: private/strange_stories.csv
    private: true
    max_tokens: 96
    domain: tom
    stand_in:
      source: tombench
      where: {task: Strange Story Task}
      without: {dimension: non-literal communication}  # Those items test pragmatics.
      modes: [generate, choice]
      shuffles: 4
  pmm:
    source: private/pmm.csv
    private: true
    max_tokens: 96
    domain: pragmatics
    stand_in: {source: hu_pragmatics, where: {phenomenon: Metaphor, order: "0"}, modes: [generate, choice], shuffles: 5}
  social_stories: {max_tokens: 96}
  metaphors: {max_tokens: 96}

inference:
  engine: vllm

grading:
  judge: {source: Qwen/Qwen2.5-14B-Instruct, format: chat, dtype: bfloat16}
  calibration: {source: mindca}

stats:
  margin: 0.05
  people: {file: private/participants.csv, max_score: 2}
  claims:
    tom_hurts:
      says: ToM training hurts models on both tests.
      contrasts:
        - {arm: tom, benchmark: strange_stories, expect: decrease}
        - {arm: tom, benchmark: pmm, expect: decrease}
    inverted_profile:
      says: Pragmatic training helps models more on ToM than on pragmatics, the reverse of children.
      contrasts:
        - {arm: pragmatic, benchmark: strange_stories, expect: increase}
        - {arm: pragmatic, benchmark: strange_stories, minus: pmm, expect: increase}
    dpo_is_selective:
      says: Pragmatic DPO helps ToM but not pragmatics, while pragmatic SFT helps both.
      contrasts:
        - {arm: pragmatic, stage: dpo, benchmark: strange_stories, expect: increase}
        - {arm: pragmatic, stage: dpo, benchmark: pmm, expect: no_change}
        - {arm: pragmatic, benchmark: strange_stories, expect: increase}
        - {arm: pragmatic, benchmark: pmm, expect: increase}
  published:
    tests: {strange_stories: strange_stories, pmm: pmm}
    arms: {tom: [tom], pragmatic: [pragmatic]}
    deviations:
      - The recipe is that of the scripts in agneselombardi/ToM_is_not_ToM. That the published figures come from those
        scripts is an inference.
      - The revisions of the model and of the data sets were not published. ExploreToM is pinned, and the others are
        taken as they are now.
      - SFT runs in bfloat16, where the scripts use float16. Their seed is the library's default, but the first weights
        and the order of the examples are tomflow's.
      - An SFT example has a space before its answer and a stop token after it, and a ToM story is followed by "Answer:".
        The scripts join prompt and answer directly, and pad them to 2,048 tokens.
      - An example that is too long, empty or malformed is dropped and counted. The scripts cut long ones, in the ToM
        arm's DPO at 1,280 tokens.
      - SFT holds out 5% of each data set, by story, and may keep the weights of any measurement. The scripts use 5,000
        later rows of ExploreToM in prose, or the deduction set's validation split, and save every 600 steps.
      - DPO holds out 10% of each data set by prompt. The scripts hold out 10% of the shuffled pairs.
      - Of a conversation, DPO learns the last reply, after the earlier turns and any system prompt. The scripts take the
        first reply in the ToM sets, and all turns as one text in the clembench set.
      - The prompts, the decoding and the scoring of the tests were not published. Here replies are greedy, and a model
        judges free answers by their rubric.
      - The model-written social_stories and metaphors are added, and no claim rests on them.
