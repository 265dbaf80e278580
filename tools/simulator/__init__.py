"""Renders labelled depth frames of rooms, people and sensor noise."""
