"""Cascade-correlation."""
