from tests.pacs.fixtures import dcmqrscp, needs_orthanc, orthanc, scans, secrets  # noqa: F401
