"""Train and score smart click."""
