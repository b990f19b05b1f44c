rule people:
    """Read the participants' scores."""
    input:
        results=plan.inputs("people"),
    output:
        plan.output("people"),
    log:
        plan.log("people"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"
