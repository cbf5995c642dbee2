"""The hospital's image archive, by DIMSE or DICOMweb. A protocol's libraries load when it is first used."""
