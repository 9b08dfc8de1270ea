"""The extension in the desktop application: `make test-desktop SLICER=/path/to/Slicer`."""
