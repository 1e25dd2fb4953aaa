"""Reading tables, and encoding their columns and labels as a task."""
