"""The Python API: one file for each command. docs/python.md has examples."""
