"""The overlap gate: no arm may hold a test's story, nor one that another arm has from another source."""
