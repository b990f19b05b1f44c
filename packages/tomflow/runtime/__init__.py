"""What every step shares: the graph, fingerprints, the runner, Snakemake's wiring, locks, SLURM and storage."""
