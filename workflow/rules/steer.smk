rule lexicon:
    """Read the words by which steered text is measured."""
    input:
        results=plan.inputs("lexicon"),
    output:
        "results/data/{name}.lexicon/{fingerprint}/manifest.json",
    log:
        "logs/lexicon/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule shifts:
    """Subtract the explicit vignettes' mean state from the implicit ones', at every layer."""
    input:
        results=plan.inputs("shifts"),
        ready=plan.ready("shifts"),
    output:
        "results/probe/{name}.shifts/{fingerprint}/manifest.json",
    log:
        "logs/shifts/{name}.{fingerprint}.log",
    conda:
        plan.environment()
    threads: plan.threads("shifts")
    resources:
        **plan.resources("shifts"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule directions:
    """Take the direction and its two controls at one layer."""
    input:
        results=plan.inputs("directions"),
    output:
        "results/probe/{name}.directions/{fingerprint}/manifest.json",
    log:
        "logs/directions/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule sweep:
    """Write generic texts at each coefficient of the search."""
    input:
        results=plan.inputs("sweep"),
        ready=plan.ready("sweep"),
    output:
        "results/probe/{name}.sweep/{fingerprint}/manifest.json",
    log:
        "logs/sweep/{name}.{fingerprint}.log",
    conda:
        plan.environment()
    threads: plan.threads("sweep")
    resources:
        **plan.resources("sweep"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule coherence:
    """Have one judge score those texts."""
    input:
        results=plan.inputs("coherence"),
        ready=plan.ready("coherence"),
    output:
        "results/probe/{name}.coherence/{fingerprint}/manifest.json",
    log:
        "logs/coherence/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("coherence")
    threads: plan.threads("coherence")
    resources:
        **plan.resources("coherence"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_coherence > coherence


rule hosted_coherence:
    """The same with a hosted model, on the submitting host."""
    input:
        results=plan.inputs("coherence"),
        ready=plan.ready("coherence"),
    output:
        "results/probe/{name}.coherence/{fingerprint}/manifest.json",
    log:
        "logs/coherence/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("coherence"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule strength:
    """Choose the largest coefficient that stays coherent in both directions."""
    input:
        results=plan.inputs("strength"),
    output:
        "results/probe/{name}.strength/{fingerprint}/manifest.json",
    log:
        "logs/strength/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule scenes:
    """Write held-out scenes at each dose of each direction."""
    input:
        results=plan.inputs("scenes"),
        ready=plan.ready("scenes"),
    output:
        "results/probe/{name}.scenes/{fingerprint}/manifest.json",
    log:
        "logs/scenes/{name}.{fingerprint}.log",
    conda:
        plan.environment()
    threads: plan.threads("scenes")
    resources:
        **plan.resources("scenes"),
    shell:
        "tomflow job {output:q} --log {log:q}"
