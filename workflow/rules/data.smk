rule data:
    """Fetch and prepare everything that the models are given."""
    input:
        results=plan.results("data"),
    localrule: True


rule download:
    """Fetch a source's pinned files, and check their checksums."""
    output:
        "work/downloads/{name}.download/{fingerprint}/manifest.json",
    log:
        "logs/download/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule model:
    """Fetch a model, and fix which weights its name stands for."""
    output:
        "results/data/{name}.model/{fingerprint}/manifest.json",
    log:
        "logs/model/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule items:
    """Read a benchmark, and sample its items."""
    input:
        download=plan.needs("items"),
        vignettes=plan.input("items", "vignettes"),
    output:
        "results/{private}data/{name}.items/{fingerprint}/manifest.json",
    log:
        "logs/{private}items/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule examples:
    """Choose an arm's examples or preference pairs."""
    input:
        download=plan.needs("examples"),
        tokenizer=plan.input("examples", "tokenizer"),
    output:
        "results/{private}data/{name}.examples/{fingerprint}/manifest.json",
    log:
        "logs/{private}examples/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule people:
    """Read the participants' scores."""
    output:
        "results/private/data/{name}.people/{fingerprint}/manifest.json",
    log:
        "logs/private/people/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule overlap:
    """Fail if an arm holds a story of a test, or of another arm."""
    input:
        benchmarks=plan.input("overlap", "items"),
        examples=plan.input("overlap", "examples"),
    output:
        "results/data/{name}.overlap/{fingerprint}/manifest.json",
    log:
        "logs/overlap/{name}.{fingerprint}.log",
    localrule: True
    shell:
        "tomflow job {output:q} --log {log:q}"


rule preflight:
    """Check lengths, labels, weights and the engine before any job loads a model."""
    input:
        data=plan.results("data"),
    output:
        temp(touch(plan.marker("ready"))),
    log:
        "logs/preflight.log",
    localrule: True
    conda:
        plan.environment(answers=True)
    shell:
        "tomflow step preflight --log {log:q}"
