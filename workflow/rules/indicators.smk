rule cues:
    """List the states to ask about, with any published phrases for them."""
    input:
        results=plan.inputs("cues"),
        download=plan.needs("cues"),
    output:
        "results/data/{name}.cues/{fingerprint}/manifest.json",
    log:
        "logs/cues/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule phrases:
    """Have one checkpoint list the behaviours that signal each state."""
    input:
        results=plan.inputs("phrases"),
        ready=plan.ready("phrases"),
    output:
        "results/probe/{name}.phrases/{fingerprint}/manifest.json",
    log:
        "logs/phrases/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("phrases")
    threads: plan.threads("phrases")
    resources:
        **plan.resources("phrases"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_phrases > phrases


rule hosted_phrases:
    """The same with a hosted model, on the submitting host."""
    input:
        results=plan.inputs("phrases"),
        ready=plan.ready("phrases"),
    output:
        "results/probe/{name}.phrases/{fingerprint}/manifest.json",
    log:
        "logs/phrases/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("phrases"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule clusters:
    """Cluster all the phrases, and find which share a cluster with the reference's."""
    input:
        results=plan.inputs("clusters"),
        ready=plan.ready("clusters"),
    output:
        "results/probe/{name}.clusters/{fingerprint}/manifest.json",
    log:
        "logs/clusters/{name}.{fingerprint}.log",
    conda:
        plan.environment()
    threads: plan.threads("clusters")
    resources:
        **plan.resources("clusters"),
    shell:
        "tomflow job {output:q} --log {log:q}"
