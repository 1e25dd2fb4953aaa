"""The DAG of neurons, its checked edits and its snapshots."""
