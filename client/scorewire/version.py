"""The version of both the client and the server."""

__version__ = "0.2.0"
