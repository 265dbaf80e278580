"""The work behind each command. `cli` imports these late, so that help is quick."""
