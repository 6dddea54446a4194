"""HTML, tables and progress. Nothing here loads torch."""
