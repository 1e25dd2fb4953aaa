"""Compiles any network to a plan, and runs it forward and backward in NumPy."""
