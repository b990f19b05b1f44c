rule cues:
    """List the states to ask about, with any published phrases for them."""
    input:
        results=plan.inputs("cues"),
    output:
        plan.output("cues"),
    log:
        plan.log("cues"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule phrases:
    """Have one checkpoint list the behaviours that signal each state."""
    input:
        results=plan.inputs("phrases"),
    output:
        plan.output("phrases"),
    log:
        plan.log("phrases"),
    conda:
        plan.environment("phrases")
    threads: plan.threads("phrases")
    resources:
        **plan.resources("phrases"),
    shell:
        "tomflow job {output:q} --log {log:q}"


use rule phrases as hosted_phrases with:
    wildcard_constraints:
        name=plan.hosted("phrases"),
    localrule: True


ruleorder: hosted_phrases > phrases


rule clusters:
    """Cluster all the phrases, and find which share a cluster with the reference's."""
    input:
        results=plan.inputs("clusters"),
    output:
        plan.output("clusters"),
    log:
        plan.log("clusters"),
    conda:
        plan.environment("clusters")
    threads: plan.threads("clusters")
    resources:
        **plan.resources("clusters"),
    shell:
        "tomflow job {output:q} --log {log:q}"
