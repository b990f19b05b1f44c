"""The parts of the false-belief scenarios."""
