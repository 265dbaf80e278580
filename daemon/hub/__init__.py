"""Several boxes as one site, through the broker."""
