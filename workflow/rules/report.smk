rule report:
    """Write the report, and show it under the fixed names and in MLflow."""
    input:
        results=plan.results("report"),
        publication=plan.publication(),
    localrule: True


rule page:
    """Write the HTML page and the tables."""
    input:
        results=plan.inputs("page"),
    output:
        plan.output("page"),
    log:
        plan.log("page"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule browser:
    """Write the page that shows each prompt, reply and verdict."""
    input:
        results=plan.inputs("browser"),
    output:
        plan.output("browser"),
    log:
        plan.log("browser"),
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow job {output:q} --log {log:q}"


rule publish:
    """Verify every result, then copy the page and the tables to their fixed names."""
    input:
        results=plan.results(),
    output:
        temp(touch(plan.marker("published"))),
    log:
        "logs/publish.log",
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow step publish --log {log:q}"


rule track:
    """Sync the checkpoints to MLflow."""
    input:
        published=plan.marker("published"),
    output:
        temp(touch(plan.marker("tracked"))),
    log:
        "logs/track.log",
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow step track --log {log:q}"


rule record:
    """Record the results in DVC."""
    input:
        published=plan.marker("published"),
    output:
        temp(touch(plan.marker("recorded"))),
    log:
        "logs/record.log",
    localrule: True
    conda:
        plan.environment()
    shell:
        "tomflow step record --log {log:q}"


rule table_copy:
    """Copy a published table for a rule of the study's own, which asks for it with `plan.table`."""
    input:
        due="work/tables/{name}.due",
        published=ancient(plan.publication() + plan.recording()),
    output:
        "work/tables/{name}.{form,csv|parquet}",
    log:
        "logs/tables/{name}.{form}.log",
    localrule: True
    conda:
        plan.environment()
    shell:
        "cat results/tables/{wildcards.name:q}.{wildcards.form} >{output:q} 2>{log:q}"
