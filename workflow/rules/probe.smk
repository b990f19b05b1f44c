rule probe:
    """Probe and steer the checkpoints, and compare their indicator phrases."""
    input:
        results=plan.results("probe"),
    localrule: True


rule states:
    """Store each layer's hidden state at the end of each prompt."""
    input:
        model=plan.input("states", "model"),
        adapter=plan.input("states", "adapter"),
        benchmarks=plan.input("states", "items"),
        ready=plan.ready("states"),
    output:
        "results/{private}probe/{name}.states/{fingerprint}/manifest.json",
    log:
        "logs/{private}states/{name}.{fingerprint}.log",
    conda:
        plan.environment()
    threads: plan.threads("states")
    resources:
        **plan.resources("states"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule probes:
    """Fit a linear probe and its shuffled-label control to each layer."""
    input:
        benchmarks=plan.input("probes", "items"),
        states=plan.input("probes", "states"),
    output:
        "results/{private}probe/{name}.probes/{fingerprint}/manifest.json",
    log:
        "logs/{private}probes/{name}.{fingerprint}.log",
    resources:
        **plan.resources("probes"),
    shell:
        "tomflow job {output:q} --log {log:q}"
