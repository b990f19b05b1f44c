"""Models that a study makes from nothing, so that what they know is known."""
