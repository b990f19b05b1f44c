rule lexicon:
    """Read the words by which steered text is measured."""
    input:
        results=plan.inputs("lexicon"),
    output:
        plan.output("lexicon"),
    log:
        plan.log("lexicon"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule shifts:
    """Subtract the explicit vignettes' mean state from the implicit ones', at every layer."""
    input:
        results=plan.inputs("shifts"),
    output:
        plan.output("shifts"),
    log:
        plan.log("shifts"),
    conda:
        plan.environment("shifts")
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
        plan.output("directions"),
    log:
        plan.log("directions"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule sweep:
    """Write generic texts at each coefficient of the search."""
    input:
        results=plan.inputs("sweep"),
    output:
        plan.output("sweep"),
    log:
        plan.log("sweep"),
    conda:
        plan.environment("sweep")
    threads: plan.threads("sweep")
    resources:
        **plan.resources("sweep"),
    shell:
        "tomflow job {output:q} --log {log:q}"


rule coherence:
    """Have one judge score those texts."""
    input:
        results=plan.inputs("coherence"),
    output:
        plan.output("coherence"),
    log:
        plan.log("coherence"),
    conda:
        plan.environment("coherence")
    threads: plan.threads("coherence")
    resources:
        **plan.resources("coherence"),
    shell:
        "tomflow job {output:q} --log {log:q}"


use rule coherence as hosted_coherence with:
    wildcard_constraints:
        name=plan.hosted("coherence"),
    localrule: True


ruleorder: hosted_coherence > coherence


rule strength:
    """Choose the largest coefficient that stays coherent in both directions."""
    input:
        results=plan.inputs("strength"),
    output:
        plan.output("strength"),
    log:
        plan.log("strength"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule scenes:
    """Write held-out scenes at each dose of each direction."""
    input:
        results=plan.inputs("scenes"),
    output:
        plan.output("scenes"),
    log:
        plan.log("scenes"),
    conda:
        plan.environment("scenes")
    threads: plan.threads("scenes")
    resources:
        **plan.resources("scenes"),
    shell:
        "tomflow job {output:q} --log {log:q}"
