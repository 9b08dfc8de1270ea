"""One person's way from their visits to their change."""
