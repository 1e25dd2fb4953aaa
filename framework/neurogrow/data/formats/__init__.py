"""File formats. Each turns a file into rows of text cells with their line numbers."""
