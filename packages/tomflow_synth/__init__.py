"""Generators of items with exact answers. Each is seeded, and its train and test splits share no story."""
