"""Reading tables: from a file or an object in memory to named columns of cells."""
