"""Stands in for PyInstaller's hook, which takes every codec. The recipe names those that DICOM needs."""
