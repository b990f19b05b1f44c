rule retelling:
    """Have a model retell belief stories as prose, and check each draft."""
    input:
        results=plan.inputs("retelling"),
    output:
        plan.output("retelling"),
    log:
        plan.log("retelling"),
    conda:
        plan.environment("retelling")
    threads: plan.threads("retelling")
    resources:
        **plan.resources("retelling"),
    shell:
        "tomflow job {output:q} --log {log:q}"


use rule retelling as hosted_retelling with:
    wildcard_constraints:
        name=plan.hosted("retelling"),
    localrule: True


ruleorder: hosted_retelling > retelling


rule search:
    """Find belief stories that a checkpoint fails, by A* and at random."""
    input:
        results=plan.inputs("search"),
    output:
        plan.output("search"),
    log:
        plan.log("search"),
    conda:
        plan.environment("search")
    threads: plan.threads("search")
    resources:
        **plan.resources("search"),
    shell:
        "tomflow job {output:q} --log {log:q}"


use rule search as hosted_search with:
    wildcard_constraints:
        name=plan.hosted("search"),
    localrule: True


ruleorder: hosted_search > search
