"""Hidden states, linear probes on them, steering directions and indicator phrases."""
