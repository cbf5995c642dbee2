"""Survival estimates. Their models are fitted in `training.survival`."""
