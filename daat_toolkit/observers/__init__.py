"""What watches a run: saving, progress and warnings."""
