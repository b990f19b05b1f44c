"""Reading an answer out of a reply, and judging free answers."""
