"""Pinned sources, their download, and their rows as items."""
