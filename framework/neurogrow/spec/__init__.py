"""Specs and saved models: YAML and JSON in and out, with located errors."""
