"""The classic strategies, which add threshold units until no row is wrong."""
