rule stats:
    """Estimate scores and effects."""
    input:
        results=plan.results("stats"),
    localrule: True


rule estimates:
    """Compute scores, paired effects, verdicts on claims and probe accuracies, with their intervals."""
    input:
        results=plan.inputs("estimates"),
    output:
        "results/stats/{name}.estimates/{fingerprint}/manifest.json",
    log:
        "logs/estimates/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"
