"""The one growth loop: score, stop, roll back, record."""
