"""Candidates and descriptors for people who stand or sit."""
