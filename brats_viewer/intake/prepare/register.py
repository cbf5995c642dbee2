"""Rigid registration by mutual information."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import SimpleITK

from brats_viewer.core.geometry.volume import Volume
from brats_viewer.intake.prepare.grid import isotropic_grid
from brats_viewer.runtime.progress import Progress

_SPACING_MM = 2.0
_SAMPLES = 30_000


def register(fixed: Volume, moving: list[Volume], from_centres: bool, progress: Progress) -> list[np.ndarray | None]:
    """For each of `moving`, the world transform that takes it onto `fixed`, or None where the search broke down.

    The search starts from the headers, or with `from_centres` from the two centres of mass.
    """
    progress("Aligning the sequences", 0.45)
    # One thread for each search, since sums across threads would differ from run to run.
    with ThreadPoolExecutor() as pool:
        target, *others = pool.map(_coarse_image, [fixed, *moving])
        return list(pool.map(lambda other: _search(target, other, from_centres), others))


def _coarse_image(volume: Volume) -> SimpleITK.Image:
    """In NIfTI's world; ITK needs only that both images share one."""
    grid = isotropic_grid(volume.grid, _SPACING_MM)
    values = volume.on(grid).astype(np.float32)
    image = SimpleITK.GetImageFromArray(values.clip(*np.percentile(values[::2, ::2, ::2], [0.1, 99.8])).T)
    image.SetSpacing([_SPACING_MM] * 3)
    image.SetDirection((grid.affine[:3, :3] / _SPACING_MM).ravel().tolist())
    image.SetOrigin(grid.affine[:3, 3].tolist())
    return image


def _search(fixed: SimpleITK.Image, moving: SimpleITK.Image, from_centres: bool) -> np.ndarray | None:
    transform = SimpleITK.Euler3DTransform()
    transform.SetCenter(fixed.TransformContinuousIndexToPhysicalPoint([side / 2 for side in fixed.GetSize()]))
    method = SimpleITK.ImageRegistrationMethod()
    method.SetNumberOfThreads(1)
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    share = min(_SAMPLES / fixed.GetNumberOfPixels(), 1)
    method.SetMetricSamplingPercentagePerLevel([min(4 * share, 1), share], 1)
    method.SetShrinkFactorsPerLevel([2, 1])
    method.SetSmoothingSigmasPerLevel([3, 1])
    method.SetInterpolator(SimpleITK.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(2.0, 0.02, 150, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScales([80**2] * 3 + [1] * 3)  # a radian moves the brain's surface by about 80 mm
    try:
        if from_centres:
            moments = SimpleITK.CenteredTransformInitializerFilter.MOMENTS
            transform = SimpleITK.Euler3DTransform(
                SimpleITK.CenteredTransformInitializer(fixed, moving, transform, moments)
            )
        method.SetInitialTransform(transform, inPlace=True)
        method.Execute(fixed, moving)
    except RuntimeError:
        return None
    fixed_to_moving = np.eye(4)
    fixed_to_moving[:3, :3] = np.reshape(transform.GetMatrix(), (3, 3))
    fixed_to_moving[:3, 3] = transform.TransformPoint((0, 0, 0))
    return np.linalg.inv(fixed_to_moving)
