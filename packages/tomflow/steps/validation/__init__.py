"""Truths that hold by construction, and whether the study's own tables show them."""
