"""The calibrate command: watching, reporting, drawing and saving."""
