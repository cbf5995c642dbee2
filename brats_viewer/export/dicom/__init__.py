"""DICOM objects that join the T1c's study."""
