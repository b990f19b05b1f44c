"""One module for each benchmark, and the prompts and scoring that they share."""
