"""Outlines of the hippocampi, from the built-in segmenter or another tool, and their checks."""
