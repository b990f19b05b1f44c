"""The report, the item browser, and what shows them: the fixed names, MLflow and DVC."""
