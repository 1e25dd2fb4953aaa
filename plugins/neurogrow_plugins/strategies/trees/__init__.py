"""The strategies that grow a tree over the rows: of perceptrons, or of prototypes."""
