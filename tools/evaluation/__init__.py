"""Scores models, repeats the papers' comparisons, and writes reports."""
