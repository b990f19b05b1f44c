"""Hidden states, and the probes that are fitted to them."""
