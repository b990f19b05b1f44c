# Trials come before all other training, which waits for their choice.


rule trial:
    """Train with one combination of the sweep's values, and score it on the held-out stories."""
    input:
        results=plan.inputs("trial"),
    output:
        plan.output("trial"),
    log:
        plan.log("trial"),
    priority: 2
    conda:
        plan.environment("trial")
    threads: plan.threads("trial")
    resources:
        **plan.resources("trial"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule trial_start:
    """Train the SFT model that DPO's trials continue, without the stories that they are scored on."""
    input:
        results=plan.inputs("trial_start"),
    output:
        plan.output("trial_start"),
    log:
        plan.log("trial_start"),
    priority: 2
    conda:
        plan.environment("trial_start")
    threads: plan.threads("trial_start")
    resources:
        **plan.resources("trial_start"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule choice:
    """Choose the values whose trial has the lowest held-out loss."""
    input:
        results=plan.inputs("choice"),
    output:
        plan.output("choice"),
    log:
        plan.log("choice"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"
