"""Intervals and contrasts for scores that are clustered by story and by seed."""
