"""Where a camera is: over the floor, among the other cameras, and whether it has stayed there."""
