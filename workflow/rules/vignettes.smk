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
        plan.environment(answers=True)
    shell:
        "tomflow step writers --log {log:q}"


rule vignettes:
    """Have a model write vignettes, and check each draft."""
    input:
        results=plan.inputs("vignettes"),
        ready=plan.ready("vignettes", "writable"),
    output:
        "results/data/{name}.vignettes/{fingerprint}/manifest.json",
    log:
        "logs/vignettes/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("vignettes")
    threads: plan.threads("vignettes")
    resources:
        **plan.resources("vignettes"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_vignettes > vignettes


rule hosted_vignettes:
    """The same with a hosted model, on the submitting host."""
    input:
        results=plan.inputs("vignettes"),
    output:
        "results/data/{name}.vignettes/{fingerprint}/manifest.json",
    log:
        "logs/vignettes/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("vignettes"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"
