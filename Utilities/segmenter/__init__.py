"""Training the built-in segmenter. docs/segmenter.md gives the commands."""
