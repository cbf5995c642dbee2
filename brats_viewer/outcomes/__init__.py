"""Train, evaluate and apply survival models on users' tables and cohort folders."""
