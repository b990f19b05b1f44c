"""From verdicts to scores, effects and claims. The estimators themselves are in tomflow_stats."""
