"""Steering: a direction, the strength that keeps a model coherent, and what it then writes and answers."""
