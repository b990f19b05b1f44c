# The study is in params.yaml. Run it with `snakemake all`, or `snakemake --profile slurm all`.
from tomflow.workflow import start

plan = start(workflow)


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


include: "workflow/rules/data.smk"
include: "workflow/rules/vignettes.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/probe.smk"
include: "workflow/rules/steer.smk"
include: "workflow/rules/indicators.smk"
include: "workflow/rules/stories.smk"
include: "workflow/rules/infer.smk"
include: "workflow/rules/grade.smk"
include: "workflow/rules/calibrate.smk"
include: "workflow/rules/stats.smk"
include: "workflow/rules/report.smk"


rule all:
    # Runs the whole study. snakefmt would move `default_target` above a docstring, which Snakemake rejects.
    default_target: True
    input:
        results=plan.results(),
        publication=plan.publication(),
        recording=plan.recording(),
    localrule: True
