"""The neurogrow command."""
