"""The HTML report, and the sync to MLflow."""
