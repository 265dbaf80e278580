"""Where frames come from: live cameras, files, and programs that feed them in."""
