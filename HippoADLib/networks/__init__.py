"""Network architectures, which know nothing of images or files."""
