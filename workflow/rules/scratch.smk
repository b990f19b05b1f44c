rule scratch:
    """Train a small model and its tokenizer from nothing, on a curriculum of generated stories."""
    input:
        results=plan.inputs("scratch"),
    output:
        plan.output("scratch"),
    log:
        plan.log("scratch"),
    conda:
        plan.environment("scratch")
    threads: plan.threads("scratch")
    resources:
        **plan.resources("scratch"),
    shell:
        "tomflow job {output:q} --log {log:q}"
