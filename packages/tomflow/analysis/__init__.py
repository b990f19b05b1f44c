"""From a study's verdicts to its tables. The estimators themselves are in tomflow_stats."""
