"""A made-up DICOM study of thick slices, with an ADC map and a diffusion series on grids of their own."""

import numpy as np
import pydicom
from scipy.spatial.transform import Rotation

from tests.dicom_files import PROTOCOL, series_datasets, write_series
from tests.patients import centred_affine, make_patient, save, world_points

SHAPE, AFFINE = (96, 112, 14), centred_affine((96, 112, 14), (0.5, 0.5, 3))
ADC_SHAPE = (40, 44, 11)
ADC_AFFINE = centred_affine(ADC_SHAPE, (1.3, 1.3, 4), Rotation.from_euler("z", 8, degrees=True).as_matrix())
SLOPE, INTERCEPT = 0.37, -20


def textured(name, shape, affine):
    """With folds that every sequence shows, for registration to go by."""
    x, y, z = np.moveaxis(world_points(shape, affine), -1, 0)
    return make_patient(shape, affine)[0][name] * (1 + 0.15 * np.sin(x / 2) * np.sin(y / 2.5) * np.cos(z / 6))


def write_mapped_study(folder, moved_mm=0):
    """Images are numbered from the top of the head. The ADC's header is off by `moved_mm`, as when a patient moves."""
    shared = {"StudyInstanceUID": "1.2.3", "Manufacturer": "Made up"}

    def write(name, array, affine, protocol, first=1, **attributes):
        datasets = series_datasets(array.clip(0).astype(np.uint16), affine, protocol, **shared, **attributes)
        for number, dataset in enumerate(reversed(datasets), first):
            dataset.InstanceNumber = number
        write_series(folder / name, datasets)

    for name, protocol in PROTOCOL.items():
        write(name, textured(name, SHAPE, AFFINE), AFFINE, protocol, SliceThickness=2.5)
    save(folder / "seg.nii.gz", make_patient((48, 56, 42))[1])
    adc, header = 3 * textured("t2", ADC_SHAPE, ADC_AFFINE), ADC_AFFINE.copy()
    header[0, 3] += moved_mm
    rescale = {"RescaleSlope": SLOPE, "RescaleIntercept": INTERCEPT, "RescaleType": "10^-6 mm2/s"}
    write("adc", adc, header, (12, "ADC", 5000, 80, None, None), **rescale)
    for first, b_value in ((12, 1000), (1, 0)):
        protocol, pixels = (11, "DWI", 5000, 80, None, None), adc / (1 + b_value / 500)
        write("dwi", pixels, header, protocol, first, SeriesInstanceUID="1.2.3.11", DiffusionBValue=b_value)
    return folder


def adc_pixels(folder):
    """Each pixel's value, its centre in RAS millimetres and its image's number: by pydicom and the standard alone."""
    values, centres, numbers = [], [], []
    for path in (folder / "adc").iterdir():
        image = pydicom.dcmread(path)
        rows, columns = np.indices(image.pixel_array.shape).reshape(2, -1, 1)
        along_row, along_column = np.array(image.ImageOrientationPatient, float).reshape(2, 3)
        row_mm, column_mm = map(float, image.PixelSpacing)
        lps = (
            np.array(image.ImagePositionPatient, float) + columns * column_mm * along_row + rows * row_mm * along_column
        )
        values.append(pydicom.pixels.apply_modality_lut(image.pixel_array, image).ravel())
        centres.append(lps * (-1, -1, 1))
        numbers.append(np.full(rows.size, int(image.InstanceNumber)))
    return map(np.concatenate, (values, centres, numbers))


def assert_statistics(statistics, values):
    assert statistics.voxels == values.size
    expected = [values.mean(), values.std(ddof=1), *np.percentile(values, (5, 25, 50, 75, 95))]
    np.testing.assert_allclose([statistics.mean, statistics.deviation, *statistics.percentiles], expected, rtol=1e-5)
