rule flips:
    """Push held-out prompts along a label's direction and along random ones, and see which answers flip."""
    input:
        results=plan.inputs("flips"),
    output:
        plan.output("flips"),
    log:
        plan.log("flips"),
    conda:
        plan.environment("flips")
    threads: plan.threads("flips")
    resources:
        **plan.resources("flips"),
    shell:
        "tomflow job {output:q} --log {log:q}"
