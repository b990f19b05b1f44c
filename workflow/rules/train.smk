# Training has priority, since the longest chains of jobs begin with it.


rule train:
    """Train every arm with every seed."""
    input:
        results=plan.results("train"),
    localrule: True


rule examples:
    """Choose an arm's examples or preference pairs."""
    input:
        results=plan.inputs("examples"),
    output:
        plan.output("examples"),
    log:
        plan.log("examples"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule sft:
    """Train a LoRA adapter on an arm's examples."""
    input:
        results=plan.inputs("sft"),
    output:
        plan.output("sft"),
    log:
        plan.log("sft"),
    priority: 1
    conda:
        plan.environment("sft")
    threads: plan.threads("sft")
    resources:
        **plan.resources("sft"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule dpo:
    """Continue an arm's SFT adapter on its preference pairs."""
    input:
        results=plan.inputs("dpo"),
    output:
        plan.output("dpo"),
    log:
        plan.log("dpo"),
    priority: 1
    conda:
        plan.environment("dpo")
    threads: plan.threads("dpo")
    resources:
        **plan.resources("dpo"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule grpo:
    """Reinforce right answers to an arm's problems, from the base model or its SFT adapter."""
    input:
        results=plan.inputs("grpo"),
    output:
        plan.output("grpo"),
    log:
        plan.log("grpo"),
    priority: 1
    conda:
        plan.environment("grpo")
    threads: plan.threads("grpo")
    resources:
        **plan.resources("grpo"),
    shell:
        "tomflow job {output:q} --log {log:q}"
