"""The tumour inside a translucent brain, drawn offscreen by VTK.

Draw through a `Worker` only: without OpenGL, VTK does not raise but crashes its process.
"""

import re
from functools import cache

import numpy as np
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401 - registers the OpenGL window
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkObject, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter
from vtkmodules.vtkImagingGeneral import vtkImageGaussianSmooth
from vtkmodules.vtkRenderingCore import vtkActor, vtkLightKit, vtkPolyDataMapper, vtkRenderer, vtkRenderWindow

from brats_viewer.core.geometry.boxes import Box, bounding_box, corner, extent, middle
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Compartment
from brats_viewer.render.camera import Camera
from brats_viewer.render.slices import rgb
from brats_viewer.runtime.progress import Progress

_BRAIN = 0
_LOOKS = {
    _BRAIN: ("#e8edf4", 0.22),
    Compartment.OEDEMA: (Compartment.OEDEMA.colour, 0.22),
    Compartment.ENHANCING: (Compartment.ENHANCING.colour, 0.7),
    Compartment.NECROSIS: (Compartment.NECROSIS.colour, 1.0),
    Compartment.CAVITY: (Compartment.CAVITY.colour, 1.0),
}
_BRAIN_STEP_MM = 2


class _Scene:
    def __init__(self) -> None:
        vtkObject.GlobalWarningDisplayOff()
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
        self.renderer = vtkRenderer()
        # Actors are added from the inside out and show their near sides, so plain blending is in the right order.
        self.renderer.SetUseOIT(False)
        self.lights = vtkLightKit()
        self.lights.SetKeyLightWarmth(0.5)
        self.lights.AddLightsToRenderer(self.renderer)
        self.window = vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.AddRenderer(self.renderer)
        self.actors = {part: self._add_actor(*look) for part, look in reversed(_LOOKS.items())}
        self.brain_box: Box = ()

    def _add_actor(self, colour: str, opacity: float) -> vtkActor:
        mapper, actor = vtkPolyDataMapper(), vtkActor()
        mapper.SetInputData(vtkPolyData())
        mapper.ScalarVisibilityOff()
        actor.SetMapper(mapper)
        look = actor.GetProperty()
        look.SetColor(*(value / 255 for value in rgb(colour)))
        look.SetOpacity(opacity)
        look.SetAmbient(0.25)
        look.SetSpecular(0.2)
        look.SetSpecularPower(25)
        look.BackfaceCullingOn()
        self.renderer.AddActor(actor)
        return actor

    def set_surface(self, part: int, surface: vtkPolyData) -> None:
        self.actors[part].GetMapper().SetInputDataObject(surface)


_scene = cache(_Scene)


def set_brain(tissue: np.ndarray, box: Box, progress: Progress) -> None:
    """`tissue` marks the brain within `box`."""
    scene = _scene()
    scene.brain_box = box
    coarse = tissue[::_BRAIN_STEP_MM, ::_BRAIN_STEP_MM, ::_BRAIN_STEP_MM]
    scene.set_surface(_BRAIN, _surface(coarse, corner(box), _BRAIN_STEP_MM, smoothing=1.0))


def set_tumour(labels: Packed, progress: Progress) -> None:
    values = labels.values()
    for compartment in Compartment:
        _scene().set_surface(compartment, _surface(values == compartment, corner(labels.box), 1, smoothing=0.7))


def draw(camera: Camera, size: tuple[int, int], hidden: frozenset[int], progress: Progress) -> np.ndarray:
    """An RGB picture of `size` (width, height), the top row first."""
    scene = _scene()
    for part, actor in scene.actors.items():
        actor.SetVisibility(part not in hidden)
    width, height = size
    centre, (_, up, towards) = np.array(middle(scene.brain_box)), camera.axes()
    view = scene.renderer.GetActiveCamera()
    view.ParallelProjectionOn()
    view.SetFocalPoint(*centre)
    view.SetPosition(*(centre + 1000 * towards))
    view.SetViewUp(*up)
    view.SetClippingRange(400, 1600)
    view.SetParallelScale(0.52 * max(extent(scene.brain_box)) * max(1, height / width) / camera.zoom)
    scene.window.SetSize(width, height)
    scene.window.Render()
    pixels = vtkUnsignedCharArray()
    scene.window.GetPixelData(0, 0, width - 1, height - 1, 1, pixels, 0)
    return vtk_to_numpy(pixels).reshape(height, width, 3)[::-1].copy()


def renderer_name(progress: Progress) -> str:
    """The OpenGL renderer and version that the 3D view gets."""
    window = _scene().window
    window.Render()
    return ", ".join(re.findall(r"OpenGL (?:renderer|version) string: *(.+)", window.ReportCapabilities()))


def triangles(region: Packed, progress: Progress) -> np.ndarray:
    """(n, 3, 3): the closed surface of the non-zero voxels, in voxel coordinates. It needs no OpenGL.

    The mesh is smoothed and not the voxels, which keeps the volume and loses no thin part.
    """
    contour = vtkFlyingEdges3D()
    contour.SetInputData(_padded_image(region.values() != 0, corner(region.box), 1))
    contour.SetValue(0, 0.5)
    smooth = vtkWindowedSincPolyDataFilter()
    smooth.SetInputConnection(contour.GetOutputPort())
    smooth.SetPassBand(0.3)
    smooth.NormalizeCoordinatesOn()
    smooth.Update()
    mesh = smooth.GetOutput()
    return vtk_to_numpy(mesh.GetPoints().GetData())[vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)]


def _padded_image(region: np.ndarray, origin: np.ndarray, step_mm: int) -> vtkImageData:
    margin = 3
    padded = np.pad(region, margin).astype(np.float32)
    image = vtkImageData()
    image.SetDimensions(*padded.shape)
    image.SetSpacing(step_mm, step_mm, step_mm)
    image.SetOrigin(*(origin - margin * step_mm))
    image.GetPointData().SetScalars(numpy_to_vtk(padded.ravel(order="F"), deep=True))
    return image


def _surface(region: np.ndarray, origin: np.ndarray, step_mm: int, smoothing: float) -> vtkPolyData:
    box = bounding_box(region)
    if box is None:
        return vtkPolyData()
    blur = vtkImageGaussianSmooth()
    blur.SetInputData(_padded_image(region[box], origin + corner(box) * step_mm, step_mm))
    blur.SetStandardDeviation(smoothing)
    blur.SetRadiusFactor(3)
    contour = vtkFlyingEdges3D()
    contour.SetInputConnection(blur.GetOutputPort())
    contour.SetValue(0, 0.45)  # a little under a half, so that a stroke on a single slice shows
    contour.ComputeNormalsOn()
    contour.ComputeScalarsOff()
    contour.Update()
    return contour.GetOutput()
