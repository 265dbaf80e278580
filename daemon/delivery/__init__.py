"""From news to events that are kept on disk until the log and the broker have them."""
