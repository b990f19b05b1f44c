"""`tomflow check --cluster`: one short job that finds what a compute node has."""
