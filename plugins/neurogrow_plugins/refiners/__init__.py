"""Refiners of grown networks."""
