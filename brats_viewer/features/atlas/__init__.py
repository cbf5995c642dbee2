"""Where in the brain a tumour lies."""
