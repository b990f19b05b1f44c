rule grade:
    """Give every reply its verdict."""
    input:
        results=plan.results("grade"),
    localrule: True


rule judgments:
    """Have one judge score the answers of a model's checkpoints, or the calibration sample."""
    input:
        model=plan.input("judgments", "model"),
        benchmarks=plan.input("judgments", "items"),
        replies=plan.input("judgments", "replies"),
        sample=plan.input("judgments", "sample"),
        download=plan.needs("judgments"),
        ready=plan.ready("judgments"),
    output:
        "results/{private}grade/{name}.judgments/{fingerprint}/manifest.json",
    log:
        "logs/{private}judgments/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("judgments")
    threads: plan.threads("judgments")
    resources:
        **plan.resources("judgments"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_judgments > judgments


rule hosted_judgments:
    """The same with a hosted judge, on the submitting host."""
    input:
        model=plan.input("judgments", "model"),
        benchmarks=plan.input("judgments", "items"),
        replies=plan.input("judgments", "replies"),
        sample=plan.input("judgments", "sample"),
        ready=plan.ready("judgments"),
    output:
        "results/{private}grade/{name}.judgments/{fingerprint}/manifest.json",
    log:
        "logs/{private}judgments/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("judgments"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule readings:
    """Have a model say which option was chosen in the replies that the rules could not read."""
    input:
        results=plan.inputs("readings"),
        ready=plan.ready("readings"),
    output:
        "results/{private}grade/{name}.readings/{fingerprint}/manifest.json",
    log:
        "logs/{private}readings/{name}.{fingerprint}.log",
    conda:
        plan.engine_environment("readings")
    threads: plan.threads("readings")
    resources:
        **plan.resources("readings"),
    shell:
        "tomflow job {output:q} --log {log:q}"


ruleorder: hosted_readings > readings


rule hosted_readings:
    """The same with a hosted reader, on the submitting host."""
    input:
        results=plan.inputs("readings"),
        ready=plan.ready("readings"),
    output:
        "results/{private}grade/{name}.readings/{fingerprint}/manifest.json",
    log:
        "logs/{private}readings/{name}.{fingerprint}.log",
    wildcard_constraints:
        name=plan.hosted("readings"),
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule verdicts:
    """Read and score a checkpoint's replies."""
    input:
        benchmarks=plan.input("verdicts", "items"),
        replies=plan.input("verdicts", "replies"),
        judgments=plan.input("verdicts", "judgments"),
        readings=plan.input("verdicts", "readings"),
        ratings=plan.input("verdicts", "ratings"),
    output:
        "results/{private}grade/{name}.verdicts/{fingerprint}/manifest.json",
    log:
        "logs/{private}verdicts/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"
