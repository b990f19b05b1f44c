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
        "results/data/{name}.requests/{fingerprint}/manifest.json",
    log:
        "logs/requests/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule replies:
    """Answer all requests with one checkpoint."""
    input:
        model=plan.input("replies", "model"),
        adapter=plan.input("replies", "adapter"),
        requests=plan.input("replies", "requests"),
        ready=plan.ready("replies"),
    output:
        "results/infer/{name}.replies/{fingerprint}/manifest.json",
    log:
        "logs/replies/{name}.{fingerprint}.log",
    threads: workflow.cores
    resources:
        gpu=1,
    shell:
        "tomflow job {output:q} --log {log:q}"
