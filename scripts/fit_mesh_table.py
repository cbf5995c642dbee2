"""Rebuild resources/models/mesh_table.json. Needs the `radiomics` extra.

pyradiomics' surface area and mesh volume are exactly linear in `mesh_terms`, so least squares on random masks
recovers the weights that reproduce them.
"""

import json

import numpy as np
from radiomics import cShape

from brats_viewer.features.radiomics.shape import MESH_TABLE, mesh_terms


def main() -> None:
    random = np.random.default_rng(0)
    masks = [np.pad(random.random(random.integers(2, 11, 3)) < random.uniform(0.1, 0.9), 1) for _ in range(6000)]
    terms = np.array([mesh_terms(mask) for mask in masks])
    # pyradiomics takes arrays as [z, y, x].
    areas, volumes = np.array([cShape.calculate_coefficients(mask.T.copy(), np.ones(3))[:2] for mask in masks]).T
    table = {}
    for name, inputs, measured in (("area", terms[:, 0], areas), ("volume", terms, volumes)):
        rows = inputs.reshape(len(masks), -1)
        weights = np.linalg.lstsq(rows, measured, rcond=1e-10)[0]
        print(f"{name}: largest residual {np.abs(rows @ weights - measured).max():.1e}")
        table[name] = weights.reshape(inputs.shape[1:]).round(14).tolist()
    MESH_TABLE.write_text(json.dumps(table) + "\n")


if __name__ == "__main__":
    main()
