"""From a Study to an automatic mask. On a CPU the default model needs no torch."""
