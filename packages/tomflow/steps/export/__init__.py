"""Taking a checkpoint out of its study. It adds no job to the plan."""
