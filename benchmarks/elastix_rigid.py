"""Elastix's default rigid registration of fixed.npy and moving.npy in a folder. It needs only itk-elastix."""

import json
import sys
import time
from pathlib import Path

import itk
import numpy as np

fixed, moving = (
    itk.image_from_array(np.load(Path(sys.argv[1], f"{name}.npy")).T.copy()) for name in ("fixed", "moving")
)
parameters = itk.ParameterObject.New()
rigid = parameters.GetDefaultParameterMap("rigid")
rigid["WriteResultImage"] = ["false"]  # only the search is timed
parameters.AddParameterMap(rigid)
method = itk.ElastixRegistrationMethod.New(fixed, moving, parameter_object=parameters, log_to_console=False)
began = time.process_time()
method.Update()
seconds = time.process_time() - began

found = method.GetTransformParameterObject().GetParameterMap(0)
turn_x, turn_y, turn_z, *shift = map(float, found["TransformParameters"])
transform = itk.Euler3DTransform[itk.D].New()
transform.SetCenter(list(map(float, found["CenterOfRotationPoint"])))
transform.SetRotation(turn_x, turn_y, turn_z)
transform.SetTranslation(shift)
to_moving = np.eye(4)
to_moving[:3, :3], to_moving[:3, 3] = itk.array_from_matrix(transform.GetMatrix()), list(transform.GetOffset())
print(json.dumps({"to_moving": to_moving.tolist(), "seconds": seconds}))
