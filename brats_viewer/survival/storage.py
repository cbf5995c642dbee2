"""A model as one safetensors file: arrays, and a JSON description. Loading one runs no code from it."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from brats_viewer.core.errors import InputError
from brats_viewer.survival.curves import CLASSES, DAYS
from brats_viewer.survival.images import CUBE_MM, convolution_plan, convolved_size
from brats_viewer.survival.inputs import Definition
from brats_viewer.survival.model import Model, SurvivalCard, Validation
from brats_viewer.survival.predictor import Fit, Predictor, Scale

FORMAT_VERSION = 2
LARGEST_MB = 500
_KEY = "brats_viewer_survival"


def model_bytes(model: Model) -> bytes:
    predictor = model.predictor
    groups = {
        "scale": predictor.scale._asdict(),
        "weights": predictor.fit.weights,
        "extractor": predictor.extractor,
        "curves": {"cohort": model.cohort_curve, "classes": model.class_curves},
    }
    arrays = {
        f"{group}.{name}": np.ascontiguousarray(a) for group, named in groups.items() for name, a in named.items()
    }
    description = {
        "format_version": FORMAT_VERSION,
        "kind": predictor.fit.kind,
        "inputs": predictor.inputs,
        **asdict(model.card),
    }
    return save(arrays, {_KEY: json.dumps(description)})


def read_model(path: Path, name: str) -> Model:
    try:
        if path.stat().st_size > LARGEST_MB * 1e6:
            raise InputError(f"{path.name} is larger than {LARGEST_MB} MB, which no survival model is.")
        with safe_open(path, "numpy") as file:
            description = json.loads(file.metadata()[_KEY])
            if description["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path.name} was made by a later release of BraTS Viewer. Upgrade to use it.")
            groups: dict[str, dict[str, np.ndarray]] = {"extractor": {}}
            for key in file.keys():  # noqa: SIM118
                group, _, array = key.partition(".")
                groups.setdefault(group, {})[array] = file.get_tensor(key)
        model = _model(description, groups, name)
        _try_out(model)
    except OSError as error:
        raise InputError(f"Cannot read the survival model {path}: {error.strerror or error}.") from error
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{path.name} is not a survival model of BraTS Viewer, or is damaged.") from error
    return model


def _model(description: dict, groups: dict[str, dict[str, np.ndarray]], name: str) -> Model:
    inputs, validation = tuple(description["inputs"]), description["validation"]
    outdated = description["format_version"] == 1 and description["kind"] == "cox"
    accuracy = None if outdated or validation["accuracy"] is None else _pair(validation["accuracy"])
    card = SurvivalCard(
        str(description["title"]),
        str(description["method"]),
        int(description["patients"]),
        Validation(
            validation["other_cohorts"], bool(validation["optimistic"]), accuracy, _pair(validation["concordance"])
        ),
        {name: Definition(*map(str, description["definitions"][name])) for name in inputs},
        {name: _pair(bounds) for name, bounds in description["ranges"].items()},
    )
    fit = Fit(description["kind"], groups["weights"])
    predictor = Predictor(inputs, Scale(**groups["scale"]), fit, groups["extractor"])
    return Model(card, predictor, groups["curves"]["cohort"], groups["curves"]["classes"], name)


def _pair(numbers: list) -> tuple[float, float]:
    first, second = map(float, numbers)
    return first, second


def _try_out(model: Model) -> None:
    """Arrays that do not fit together fail here, and not on a patient."""
    seen = None
    if voxel_mm := model.predictor.voxel_mm:
        seen = np.zeros((1, convolved_size(convolution_plan(model.predictor.cnn), CUBE_MM // voxel_mm)))
    prediction = model.predictor.predict(np.full((1, len(model.predictor.inputs)), np.nan), seen)
    curves = np.vstack(
        [model.cohort_curve, model.class_curves, *([] if prediction.curves is None else prediction.curves)]
    )
    whole = len(model.class_curves) == len(CLASSES) and curves.shape[1] == len(DAYS)
    whole = whole and len(model.predictor.fit.weights.get("shrunk", ())) <= len(model.predictor.inputs)
    if not (whole and np.isfinite(prediction.risk).all() and (np.diff(curves) <= 0).all()):
        raise ValueError("its predictions are not those of a survival model")
