"""Requests, and each checkpoint's replies to them."""
