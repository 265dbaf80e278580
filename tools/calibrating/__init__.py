"""The calibrate command: watching, drawing and saving."""
