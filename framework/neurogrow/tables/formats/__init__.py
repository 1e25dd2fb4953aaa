"""File formats. Those that declare their columns give tables; the others give a grid of texts, still to be laid out."""
