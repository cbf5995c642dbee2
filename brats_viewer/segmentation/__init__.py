"""From a Study to an automatic mask. Only `inference`, `inputs`, `checkpoints` and `networks/` import torch."""
