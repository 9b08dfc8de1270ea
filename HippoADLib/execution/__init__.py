"""Processes, Dask, cache keys and output folders. Nothing here knows of hippocampi."""
