rule writers:
    """Check the writers' weights and the engine, before a job loads them."""
    input:
        models=plan.writers(),
    output:
        temp(touch(plan.marker("writable"))),
    log:
        "logs/writers.log",
    localrule: True
    conda:
        plan.engine_environment()
    shell:
        "tomflow step writers --log {log:q}"


rule vignettes:
    """Have a model write vignettes, and check each draft."""
    input:
        results=plan.inputs("vignettes"),
    output:
        plan.output("vignettes"),
    log:
        plan.log("vignettes"),
    conda:
        plan.environment("vignettes")
    threads: plan.threads("vignettes")
    resources:
        **plan.resources("vignettes"),
    shell:
        "tomflow job {output:q} --log {log:q}"


use rule vignettes as hosted_vignettes with:
    wildcard_constraints:
        name=plan.hosted("vignettes"),
    localrule: True


ruleorder: hosted_vignettes > vignettes
