"""From people in single frames to tracks, crossings, occupancy and waits."""
