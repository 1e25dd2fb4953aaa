"""Growth strategies."""
