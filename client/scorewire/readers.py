"""Files in, NumPy arrays out. docs/files.md lists the forms and layouts."""

from scorewire.files.arrays import read_array
from scorewire.retrieval.files.read import RetrievalFiles, read_retrieval
from scorewire.tracking.files.read import TrackingFiles, read_names, read_tracking

__all__ = ["RetrievalFiles", "TrackingFiles", "read_array", "read_names", "read_retrieval", "read_tracking"]
