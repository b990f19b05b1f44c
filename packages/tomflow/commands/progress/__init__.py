"""What a run and `tomflow status` show of the stages, the work under way and the time left."""
