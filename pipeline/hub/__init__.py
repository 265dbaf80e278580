"""Joins what several boxes tell into one site."""
