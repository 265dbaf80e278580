"""Keeps the processes of a site running."""
