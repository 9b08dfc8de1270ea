"""Change between the visits of one person."""
