"""Boxes, grids, volumes and orientation."""
