rule data:
    """Fetch and prepare everything that the models are given."""
    input:
        results=plan.results("data"),
    localrule: True


rule download:
    """Fetch a source's pinned files, and check their checksums."""
    input:
        results=plan.inputs("download"),
    output:
        plan.output("download"),
    log:
        plan.log("download"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule model:
    """Fetch a model, and fix which weights its name stands for."""
    input:
        results=plan.inputs("model"),
    output:
        plan.output("model"),
    log:
        plan.log("model"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule items:
    """Read a benchmark, and sample its items."""
    input:
        results=plan.inputs("items"),
    output:
        plan.output("items"),
    log:
        plan.log("items"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule preflight:
    """Check lengths, labels, weights and the engine before any job loads a model."""
    input:
        data=plan.results("data"),
    output:
        temp(touch(plan.marker("ready"))),
    log:
        "logs/preflight.log",
    localrule: True
    conda:
        plan.engine_environment()
    shell:
        "tomflow step preflight --log {log:q}"
