"""The C exporter's fixed-point programs, for chips with no floating point."""
