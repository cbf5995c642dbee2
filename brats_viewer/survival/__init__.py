"""Survival estimates, and the fitting and scoring of the models that give them. Predicting needs only numpy."""
