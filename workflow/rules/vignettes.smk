rule vignettes:
    """Have a model write vignettes, and check each draft."""
    input:
        results=plan.inputs("vignettes"),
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
