"""The check of an install."""
