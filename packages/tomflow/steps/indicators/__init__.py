"""Indicator phrases: the behaviours that a model lists for an inner state, and how many it shares with a reference."""
