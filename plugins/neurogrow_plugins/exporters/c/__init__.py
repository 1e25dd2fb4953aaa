"""C source files and Arduino libraries."""
