"""Tasks, the trainer, model files and saliency."""
