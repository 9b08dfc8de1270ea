"""The checks that a scan and its outlines must pass before any number is reported."""
