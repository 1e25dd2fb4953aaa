"""Diagrams, plots and the report."""
