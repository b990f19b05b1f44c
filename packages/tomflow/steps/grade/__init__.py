"""The judges' scores, their agreement with people, and a verdict on every reply."""
