"""One scan's way to its result. Each step returns values, and `writing` puts them on disk."""
