"""Lists of scans: cohort tables, folders, their IDs and their splits."""
