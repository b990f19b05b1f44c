"""Methods that call a model in several steps: inverse planning and repeated games."""
