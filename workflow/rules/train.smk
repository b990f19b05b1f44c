# Training has priority, since the longest chains of jobs begin with it.


rule train:
    """Train every arm with every seed."""
    input:
        results=plan.results("train"),
    localrule: True


rule sft:
    """Train a LoRA adapter on an arm's examples."""
    input:
        model=plan.input("sft", "model"),
        examples=plan.input("sft", "examples"),
        ready=plan.ready("sft"),
    output:
        "results/train/{name}.sft/{fingerprint}/manifest.json",
    log:
        "logs/sft/{name}.{fingerprint}.log",
    priority: 1
    conda:
        plan.environment()
    threads: plan.threads("sft")
    resources:
        **plan.resources("sft"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule dpo:
    """Continue an arm's SFT adapter on its preference pairs."""
    input:
        model=plan.input("dpo", "model"),
        adapter=plan.input("dpo", "adapter"),
        examples=plan.input("dpo", "examples"),
        ready=plan.ready("dpo"),
    output:
        "results/train/{name}.dpo/{fingerprint}/manifest.json",
    log:
        "logs/dpo/{name}.{fingerprint}.log",
    priority: 1
    conda:
        plan.environment()
    threads: plan.threads("dpo")
    resources:
        **plan.resources("dpo"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule grpo:
    """Reinforce right answers to an arm's problems, from the base model or its SFT adapter."""
    input:
        model=plan.input("grpo", "model"),
        adapter=plan.input("grpo", "adapter"),
        examples=plan.input("grpo", "examples"),
        ready=plan.ready("grpo"),
    output:
        "results/train/{name}.grpo/{fingerprint}/manifest.json",
    log:
        "logs/grpo/{name}.{fingerprint}.log",
    priority: 1
    conda:
        plan.environment()
    threads: plan.threads("grpo")
    resources:
        **plan.resources("grpo"),
    shell:
        "tomflow job {output:q} --log {log:q}"
