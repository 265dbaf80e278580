"""What a person runs: the command line, the simulator and training."""
