"""Fitting and scoring models. Nothing here is needed to read a patient."""
