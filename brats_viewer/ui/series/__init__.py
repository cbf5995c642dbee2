"""The series as acquired, the study's other series, and their values."""
