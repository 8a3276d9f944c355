"""Every failure that a user can cause or mend. A message names the cause, then the fix."""


class FlareError(Exception):
    """Something failed while running."""

    exit_code = 1


class InputError(FlareError):
    """A flag, setting or file is wrong."""

    exit_code = 2


class NotCoveredError(FlareError):
    """The sources say too little about the topic to write anything."""

    exit_code = 3


class ModelError(FlareError):
    """The model or its server gave no usable reply."""


class ServerUnavailableError(ModelError):
    """The server could not be reached, or kept failing; the same request may work later."""


class ContextOverflowError(ModelError):
    """The prompt does not fit in the model's context."""
