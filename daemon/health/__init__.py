"""What the daemon tells systemd and the journal about itself."""
