"""HippoAD: hippocampus segmentation and Alzheimer's disease models for T1 MRI.

The Python API is in `HippoADLib.workflows`. This file imports nothing, so that Slicer can load
the module before any dependency is installed.
"""

__version__ = "0.2.0"
