rule retelling:
    """Have a model retell belief stories as prose, and check each draft."""
    input:
        results=plan.inputs("retelling"),
        ready=plan.ready("retelling", "writable"),
    output:
        "results/data/{name}.retelling/{fingerprint}/manifest.json",
    log:
        "logs/retelling/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("retelling")
    threads: plan.threads("retelling")
    resources:
        **plan.resources("retelling"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_retelling > retelling


rule hosted_retelling:
    """The same with a hosted model, on the submitting host."""
    input:
        results=plan.inputs("retelling"),
    output:
        "results/data/{name}.retelling/{fingerprint}/manifest.json",
    log:
        "logs/retelling/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("retelling"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule search:
    """Find belief stories that a checkpoint fails, by A* and at random."""
    input:
        results=plan.inputs("search"),
        ready=plan.ready("search"),
    output:
        "results/infer/{name}.search/{fingerprint}/manifest.json",
    log:
        "logs/search/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("search")
    threads: plan.threads("search")
    resources:
        **plan.resources("search"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_search > search


rule hosted_search:
    """The same against a hosted model, on the submitting host."""
    input:
        results=plan.inputs("search"),
        ready=plan.ready("search"),
    output:
        "results/infer/{name}.search/{fingerprint}/manifest.json",
    log:
        "logs/search/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("search"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule searched_requests:
    """Write the prompts of the stories that a search found."""
    input:
        benchmarks=plan.input("requests", "items"),
    output:
        "results/infer/{name}.requests/{fingerprint}/manifest.json",
    log:
        "logs/requests/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"
