"""What the desktop application adds to slicer-core, so that the real module runs in tests."""
