"""Triangle meshes: the template, fitting it to a label, and what is measured on it."""
