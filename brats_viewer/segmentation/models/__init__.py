"""Models' cards, and finding and installing their weights."""

AUTO = "auto"
"""Stands for the default model wherever one is named."""
NAMES_OF_THE_DEFAULT = (AUTO, "accurate")
"""The second was an ensemble in 0.2.0, so scripts and settings still hold it. Averaging no longer gains."""
