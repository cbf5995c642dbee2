"""What the mouse does on a slice."""
