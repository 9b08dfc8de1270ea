"""All that imports slicer or qt. It runs in Slicer's process, with only what Slicer bundles."""
