"""The one error that users are meant to read."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message is one line that names the thing and the cause."""
