"""The Python API: one file for each command, and the `Options` and `Plan` that they take."""
