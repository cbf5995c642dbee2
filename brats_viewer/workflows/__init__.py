"""Whole tasks, the same for the window, the command line and Python."""
