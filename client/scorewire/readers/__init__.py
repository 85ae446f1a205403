"""Files in, NumPy arrays out. docs/files.md lists the forms and layouts."""

from scorewire.readers.arrays import read_array
from scorewire.readers.retrieval import RetrievalFiles, read_retrieval
from scorewire.readers.tracking import TrackingFiles, read_names, read_tracking

__all__ = ["RetrievalFiles", "TrackingFiles", "read_array", "read_names", "read_retrieval", "read_tracking"]
