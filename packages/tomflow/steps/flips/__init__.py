"""Steering along a probed label: whether its direction flips a model's answers, and random ones do not."""
