"""Train segmentation networks on labelled patients, and score them."""
