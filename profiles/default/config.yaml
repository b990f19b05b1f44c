# Snakemake always loads this profile, and it overrides slurm/config.yaml where both set a key.
cores: all
# One model's failure does not stop the others.
keep-going: true
# A result's folder is named by its fingerprint, so only a missing result is ever made again.
rerun-triggers: [mtime]
# A manifest is written last, so it is whole even if Snakemake was killed before it saw the job end.
ignore-incomplete: true
# tomflow holds a lock of its own, which cannot outlive a killed run.
nolock: true
# Jobs report their own progress and errors.
quiet: [rules, host]
scheduler: greedy
