"""Measures the product on this machine, through the interfaces that users call."""
