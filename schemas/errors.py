"""The error that a person can act on."""


class Problem(Exception):
    """Something to put right before a command can do its job.

    The message is one line that names the cause and the fix. It never holds a secret.
    """
