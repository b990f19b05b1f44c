"""A rule of a user's own, with its config file."""

_RULE = """

configfile: "mine.yaml"


rule best:
    input:
        plan.table("scores"),
        plan.table("items"),
    output:
        "best.txt",
    params:
        column=config["column"],
    resources:
        **plan.resources(),
    run:
        import csv

        rows = list(csv.DictReader(open(input[0])))
        open(output[0], "w").write(f"{config['name']} {rows[0][params.column]}")
"""


def with_own_rule(study):
    with (study / "Snakefile").open("a") as file:
        file.write(_RULE)
    (study / "mine.yaml").write_text("name: mine\ncolumn: n_items\n")
    return study
