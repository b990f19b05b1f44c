rule infer:
    """Run every checkpoint on every benchmark."""
    input:
        results=plan.results("infer"),
    localrule: True


rule requests:
    """Write a benchmark's prompts."""
    input:
        results=plan.inputs("requests"),
    output:
        plan.output("requests"),
    log:
        plan.log("requests"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


# The stories that a search finds need trained checkpoints.
use rule requests as searched_requests with:
    output:
        plan.output("requests", "infer"),
    localrule: True


rule replies:
    """Answer all requests with one checkpoint."""
    input:
        results=plan.inputs("replies"),
    output:
        plan.output("replies"),
    log:
        plan.log("replies"),
    conda:
        plan.environment("replies")
    threads: plan.threads("replies")
    resources:
        **plan.resources("replies"),
    shell:
        "tomflow job {output:q} --log {log:q}"


# Compute nodes have no internet, so a service is called from the submitting host.
use rule replies as hosted_replies with:
    wildcard_constraints:
        name=plan.hosted("replies"),
    localrule: True


ruleorder: hosted_replies > replies


rule shard:
    """Answer a part of the requests with one checkpoint."""
    input:
        results=plan.inputs("shard"),
    output:
        plan.output("shard"),
    log:
        plan.log("shard"),
    conda:
        plan.environment("shard")
    threads: plan.threads("shard")
    resources:
        **plan.resources("shard"),
    shell:
        "tomflow job {output:q} --log {log:q}"


# Joins a checkpoint's shards into its replies.
use rule replies as gather with:
    wildcard_constraints:
        name=plan.sharded(),
    localrule: True


ruleorder: gather > replies


rule serve:
    """Load a model once, and run the jobs of several of its checkpoints."""
    input:
        results=plan.inputs("serve"),
    output:
        plan.marker("{group}.served"),
    log:
        "logs/serve/{group}.log",
    conda:
        plan.environment("serve")
    threads: plan.threads("serve")
    resources:
        **plan.resources("serve"),
    shell:
        "tomflow serve {wildcards.group:q} --log {log:q}"


# Puts in their place the replies that `serve` has made.
use rule items as served_replies with:
    input:
        results=plan.inputs("replies"),
    output:
        plan.output("replies"),
    log:
        plan.log("replies"),
    wildcard_constraints:
        name=plan.served("replies"),
    localrule: True


ruleorder: served_replies > replies
