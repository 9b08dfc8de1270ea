"""The tables of measurements, representations, tasks and checks.

The command line, the panels, results.csv and the reports read these, and list nothing themselves.
Only the standard library is used, since Slicer's own process reads them.
"""
