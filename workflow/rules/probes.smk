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
