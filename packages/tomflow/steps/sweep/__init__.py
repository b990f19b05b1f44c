"""Choosing training settings on held-out training stories, before any test is seen."""
