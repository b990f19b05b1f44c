rule patching:
    """Copy the residual stream between matched stories, by layer and span."""
    input:
        results=plan.inputs("patching"),
    output:
        plan.output("patching"),
    log:
        plan.log("patching"),
    conda:
        plan.environment("patching")
    threads: plan.threads("patching")
    resources:
        **plan.resources("patching"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule switching:
    """Switch what training changed off and on, by layer."""
    input:
        results=plan.inputs("switching"),
    output:
        plan.output("switching"),
    log:
        plan.log("switching"),
    conda:
        plan.environment("switching")
    threads: plan.threads("switching")
    resources:
        **plan.resources("switching"),
    shell:
        "tomflow job {output:q} --log {log:q}"
