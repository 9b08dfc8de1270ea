"""A cohort's way: preparing its scans, training the folds, scoring, and the study's files."""
