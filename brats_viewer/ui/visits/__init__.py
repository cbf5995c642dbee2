"""A patient's visits in the window: linking them, seeing two side by side, and the response."""
