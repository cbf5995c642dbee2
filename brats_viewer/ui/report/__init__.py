"""Writing and previewing the report."""
