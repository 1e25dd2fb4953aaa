"""Criteria that choose a network's size."""
