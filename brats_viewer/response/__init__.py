"""Across visits: aligning them, tracking lesions, and the rules of RANO 2.0 as pure functions."""
