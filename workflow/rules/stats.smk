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
        plan.output("estimates"),
    log:
        plan.log("estimates"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule item_scores:
    """Write the table of every checkpoint's score on every item."""
    input:
        results=plan.inputs("item_scores"),
    output:
        plan.output("item_scores"),
    log:
        plan.log("item_scores"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"
