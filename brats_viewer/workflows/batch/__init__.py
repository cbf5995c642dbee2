"""Whole cohorts: `brats-viewer batch`, and the states that the worklist shows."""
