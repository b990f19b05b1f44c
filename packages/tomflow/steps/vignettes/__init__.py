"""Vignettes that a model writes for the study."""
