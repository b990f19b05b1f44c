rule probe:
    """Probe and steer the checkpoints, and compare their indicator phrases."""
    input:
        results=plan.results("probe"),
    localrule: True


rule states:
    """Store each layer's hidden state at the end of each prompt."""
    input:
        results=plan.inputs("states"),
    output:
        plan.output("states"),
    log:
        plan.log("states"),
    conda:
        plan.environment("states")
    threads: plan.threads("states")
    resources:
        **plan.resources("states"),
    shell:
        "tomflow job {output:q} --log {log:q}"


# Puts in their place the states that `serve` has stored.
use rule items as served_states with:
    input:
        results=plan.inputs("states"),
    output:
        plan.output("states"),
    log:
        plan.log("states"),
    wildcard_constraints:
        name=plan.served("states"),
    localrule: True


ruleorder: served_states > states


rule probes:
    """Fit a linear probe and its shuffled-label control to each layer."""
    input:
        results=plan.inputs("probes"),
    output:
        plan.output("probes"),
    log:
        plan.log("probes"),
    conda:
        plan.environment("probes")
    resources:
        **plan.resources("probes"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule baseline_states:
    """Store each prompt's words, and its states in a model of the same shape with random weights."""
    input:
        results=plan.inputs("baseline_states"),
    output:
        plan.output("baseline_states"),
    log:
        plan.log("baseline_states"),
    conda:
        plan.environment("baseline_states")
    threads: plan.threads("baseline_states")
    resources:
        **plan.resources("baseline_states"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule baselines:
    """Fit the same probes to the words alone, and to the model with random weights."""
    input:
        results=plan.inputs("baselines"),
    output:
        plan.output("baselines"),
    log:
        plan.log("baselines"),
    conda:
        plan.environment("baselines")
    resources:
        **plan.resources("baselines"),
    shell:
        "tomflow job {output:q} --log {log:q}"
