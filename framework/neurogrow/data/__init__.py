"""Labelled rows, their folds, and the task that strategies and rules see."""
