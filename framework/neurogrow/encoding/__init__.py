"""Encoding tables: how columns become a network's inputs, and targets its outputs."""
