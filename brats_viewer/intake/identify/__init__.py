"""Which examination to open, and which series is which sequence."""
