"""The scores of human participants, beside the models'."""
