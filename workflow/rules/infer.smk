rule infer:
    """Run every checkpoint on every benchmark."""
    input:
        results=plan.results("infer"),
    localrule: True


rule requests:
    """Write a benchmark's prompts."""
    input:
        benchmarks=plan.input("requests", "items"),
    output:
        "results/{private}data/{name}.requests/{fingerprint}/manifest.json",
    log:
        "logs/{private}requests/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule replies:
    """Answer all requests with one checkpoint."""
    input:
        model=plan.input("replies", "model"),
        adapter=plan.input("replies", "adapter"),
        strength=plan.input("replies", "strength"),
        requests=plan.input("replies", "requests"),
        ready=plan.ready("replies"),
    output:
        "results/{private}infer/{name}.replies/{fingerprint}/manifest.json",
    log:
        "logs/{private}replies/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("replies")
    threads: plan.threads("replies")
    resources:
        **plan.resources("replies"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_replies > replies


rule hosted_replies:
    """Answer all requests with a hosted model. Compute nodes have no internet, so it runs on the submitting host."""
    input:
        model=plan.input("replies", "model"),
        requests=plan.input("replies", "requests"),
        ready=plan.ready("replies"),
    output:
        "results/{private}infer/{name}.replies/{fingerprint}/manifest.json",
    log:
        "logs/{private}replies/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("replies"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule shard:
    """Answer a part of the requests with one checkpoint."""
    input:
        model=plan.input("shard", "model"),
        adapter=plan.input("shard", "adapter"),
        strength=plan.input("shard", "strength"),
        requests=plan.input("shard", "requests"),
        ready=plan.ready("shard"),
    output:
        "work/shards/{name}.shard/{fingerprint}/manifest.json",
    log:
        "logs/shard/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("shard")
    threads: plan.threads("shard")
    resources:
        **plan.resources("shard"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: gather > replies


rule gather:
    """Join a checkpoint's shards into its replies."""
    input:
        model=plan.input("replies", "model"),
        adapter=plan.input("replies", "adapter"),
        strength=plan.input("replies", "strength"),
        requests=plan.input("replies", "requests"),
        shards=plan.needs("replies"),
    output:
        "results/{private}infer/{name}.replies/{fingerprint}/manifest.json",
    log:
        "logs/{private}replies/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.sharded(),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"
