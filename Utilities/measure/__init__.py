"""Scripts that produce the figures in docs/accuracy.md."""
