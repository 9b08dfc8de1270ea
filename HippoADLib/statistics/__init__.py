"""Norms, and linear models on the surface."""
