"""Scripts that build and measure the bundled resources. Run them with `python -m`."""
