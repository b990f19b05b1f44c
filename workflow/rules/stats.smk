rule stats:
    """Estimate scores and effects."""
    input:
        results=plan.results("stats"),
    localrule: True


rule estimates:
    """Compute scores, paired effects, verdicts on claims and probe accuracies, with their intervals."""
    input:
        benchmarks=plan.input("estimates", "items"),
        verdicts=plan.input("estimates", "verdicts"),
        agreement=plan.input("estimates", "agreement"),
        probes=plan.input("estimates", "probes"),
        adapters=plan.input("estimates", "adapters"),
        people=plan.input("estimates", "people"),
    output:
        "results/stats/{name}.estimates/{fingerprint}/manifest.json",
    log:
        "logs/estimates/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"
