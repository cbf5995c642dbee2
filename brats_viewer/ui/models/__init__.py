"""Choosing, fetching and importing segmentation models."""
