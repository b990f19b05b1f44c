"""The schema of params.yaml and slurm/site.yaml, and their validation."""
