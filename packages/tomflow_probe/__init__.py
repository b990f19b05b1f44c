"""Hidden states, and linear probes on them."""
