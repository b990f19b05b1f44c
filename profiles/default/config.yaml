# Snakemake always loads this profile, and it overrides slurm/config.yaml where both set a key.
cores: all
# A result's folder is named by its fingerprint, so only a missing result is ever made again.
rerun-triggers: [mtime]
rerun-incomplete: true
# Jobs report their own progress and errors.
quiet: [rules, host]
scheduler: greedy
