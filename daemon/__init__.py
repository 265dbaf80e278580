"""What runs on the box: configuration, sources, rings, supervision and outputs."""
