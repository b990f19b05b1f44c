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
        "results/report/{name}.page/{fingerprint}/manifest.json",
    log:
        "logs/page/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule browser:
    """Write the page that shows each prompt, reply and verdict."""
    input:
        benchmarks=plan.input("browser", "items"),
        requests=plan.input("browser", "requests"),
        verdicts=plan.input("browser", "verdicts"),
    output:
        "results/{private}report/{name}.browser/{fingerprint}/manifest.json",
    log:
        "logs/{private}browser/{name}.{fingerprint}.log",
    localrule: True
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
    shell:
        "tomflow step record --log {log:q}"
