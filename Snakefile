# The study is in params.yaml. Run it with `snakemake all`, or `snakemake --profile slurm all`.
from tomflow.commands.progress.following import follow
from tomflow.runtime.wiring import start

plan = start(workflow)
follow(workflow)


wildcard_constraints:
    private="(?:private/)?",
    name="[^/]+",
    fingerprint="[0-9a-f]+",


onstart:
    plan.on_start()


onsuccess:
    plan.on_end(succeeded=True)


onerror:
    plan.on_end(succeeded=False)


# One for each feature that packages/tomflow/steps/__init__.py lists.
for rule_file in plan.rule_files():

    include: rule_file


rule all:
    # Runs the whole study. snakefmt would move `default_target` above a docstring, which Snakemake rejects.
    default_target: True
    input:
        results=plan.results(),
        publication=plan.publication(),
        recording=plan.recording(),
    localrule: True
