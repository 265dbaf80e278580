"""Calibrates cameras while the daemon goes on watching through them."""
