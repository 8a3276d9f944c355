"""Failures of the web. None ends a run: the retriever turns them into warnings."""

from flare.errors import FlareError


class WebError(FlareError):
    """A service or a page gave nothing usable."""


class BusyError(WebError):
    """The same request may work after a wait."""


class RefusedError(WebError):
    """flare will not open this address."""
