rule grade:
    """Give every reply its verdict."""
    input:
        results=plan.results("grade"),
    localrule: True


rule judgments:
    """Score the free answers of a model's checkpoints against their rubrics."""
    input:
        model=plan.input("judgments", "model"),
        benchmarks=plan.input("judgments", "items"),
        replies=plan.input("judgments", "replies"),
        ready=plan.ready("judgments"),
    output:
        "results/grade/{name}.judgments/{fingerprint}/manifest.json",
    log:
        "logs/judgments/{name}.{fingerprint}.log",
    conda:
        plan.environment(answers=True)
    threads: plan.threads("judgments")
    resources:
        **plan.resources("judgments"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule verdicts:
    """Read and score a checkpoint's replies."""
    input:
        benchmarks=plan.input("verdicts", "items"),
        replies=plan.input("verdicts", "replies"),
        judgments=plan.input("verdicts", "judgments"),
    output:
        "results/grade/{name}.verdicts/{fingerprint}/manifest.json",
    log:
        "logs/verdicts/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"
