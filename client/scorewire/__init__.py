"""scorewire."""
