"""Put the sequences on one grid, aligned, and find the brain."""
