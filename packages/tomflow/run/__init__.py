"""What surrounds the jobs of one Snakemake run: locks, storage, the cluster, and work that must not be lost."""
