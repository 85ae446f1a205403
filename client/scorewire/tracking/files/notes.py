"""What the readers left out or changed, as one note for each kind of thing and not one for each file."""

from scorewire.files.entries import some


class Notes:
    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def add(self, what: str, where: str) -> None:
        """`what` is the start of a sentence, which a list of files or sequences completes."""
        self._places.setdefault(what, {})[where] = None

    def sentences(self) -> list[str]:
        return [f"{what} {some(places, 3)}." for what, places in self._places.items()]
