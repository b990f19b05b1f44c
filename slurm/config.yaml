# The profile of `snakemake --profile slurm all`. Your cluster's own settings go in site.yaml.
executor: slurm
jobs: 50
# Cheap steps and downloads run on the submitting host, which others share.
local-cores: 2
# tomflow follows jobs with squeue, at this interval.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
latency-wait: 60
