"""Fit and score survival models on users' tables and cohort folders."""
