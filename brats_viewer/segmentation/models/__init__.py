"""Models' cards, and finding and installing their weights."""

AUTO = "auto"
"""Stands for the default model wherever one is named."""
