"""Downloads, models and benchmark items."""
