"""Taking results to other tools: tables, NIfTI, meshes and DICOM SEG."""
