"""The child process that does the work, and the packages that it needs."""
