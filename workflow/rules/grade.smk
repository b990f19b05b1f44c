rule grade:
    """Give every reply its verdict."""
    input:
        results=plan.results("grade"),
    localrule: True


rule calibrate:
    """Measure how far the judges agree with people."""
    input:
        results=plan.of_kind("agreement"),
    localrule: True


rule sample:
    """Draw answers that people have scored, for the judges to score too."""
    input:
        results=plan.inputs("sample"),
    output:
        plan.output("sample"),
    log:
        plan.log("sample"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule ratings:
    """Read the scores that people gave to this study's answers."""
    input:
        results=plan.inputs("ratings"),
    output:
        plan.output("ratings"),
    log:
        plan.log("ratings"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule judgments:
    """Have one judge score the answers of a model's checkpoints, or the calibration sample."""
    input:
        results=plan.inputs("judgments"),
    output:
        plan.output("judgments"),
    log:
        plan.log("judgments"),
    conda:
        plan.environment("judgments")
    threads: plan.threads("judgments")
    resources:
        **plan.resources("judgments"),
    shell:
        "tomflow job {output:q} --log {log:q}"


use rule judgments as hosted_judgments with:
    wildcard_constraints:
        name=plan.hosted("judgments"),
    localrule: True


ruleorder: hosted_judgments > judgments


rule readings:
    """Have a model say which option was chosen in the replies that the rules could not read."""
    input:
        results=plan.inputs("readings"),
    output:
        plan.output("readings"),
    log:
        plan.log("readings"),
    conda:
        plan.environment("readings")
    threads: plan.threads("readings")
    resources:
        **plan.resources("readings"),
    shell:
        "tomflow job {output:q} --log {log:q}"


use rule readings as hosted_readings with:
    wildcard_constraints:
        name=plan.hosted("readings"),
    localrule: True


ruleorder: hosted_readings > readings


rule verdicts:
    """Read and score a checkpoint's replies."""
    input:
        results=plan.inputs("verdicts"),
    output:
        plan.output("verdicts"),
    log:
        plan.log("verdicts"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule agreement:
    """Compare each judge with people, and the raters with each other."""
    input:
        results=plan.inputs("agreement"),
    output:
        plan.output("agreement"),
    log:
        plan.log("agreement"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"
