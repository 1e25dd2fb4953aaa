"""The report: one HTML page that needs no network, with a network to explore, its growth, and its scores."""
