"""The shipped example specs, which `neurogrow fit NAME` runs."""
