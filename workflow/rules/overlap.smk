rule overlap:
    """Fail if an arm holds a story of a test, or of another arm."""
    input:
        results=plan.inputs("overlap"),
    output:
        plan.output("overlap"),
    log:
        plan.log("overlap"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"
