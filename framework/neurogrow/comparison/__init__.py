"""Cross-validating strategies and baselines on the same folds, on one machine or a cluster."""
