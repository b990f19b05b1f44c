"""Belief stories that a model has a part in: retold as prose, or found by a search for its failures."""
