"""Candidates and descriptors for people who lie on the floor."""
