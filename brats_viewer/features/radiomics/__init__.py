"""Shape, intensity and texture features."""
