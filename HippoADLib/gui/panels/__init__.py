"""The forms that the user fills in, and their sections."""
