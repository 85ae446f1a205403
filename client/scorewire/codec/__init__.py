"""Arrays to messages and back. Client and server share it, so an input is judged alike wherever it is converted."""

from scorewire.errors import InputError


class CodecError(InputError):
    """An array or message is malformed."""
