"""The `hippoad` command. It imports the workflows only once the arguments are good."""
