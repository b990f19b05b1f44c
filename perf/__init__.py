"""The speed benchmark: `make perf`. docs/findings/speed-and-memory.md has its method and figures."""
