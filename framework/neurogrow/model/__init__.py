"""A network with its encoding: what predicts, is scored, saved and loaded."""
