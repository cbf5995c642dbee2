"""Lesions and their RANO diameters."""
