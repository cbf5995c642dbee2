"""One visit: its state, a snapshot of it, and the results of a snapshot."""
