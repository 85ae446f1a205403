"""Files in, NumPy arrays out. docs/files.md lists the forms and layouts."""

from scorewire.files.arrays import read_array
from scorewire.mot.files.read import MotFiles, read_mot
from scorewire.mot.rows import Tracks
from scorewire.retrieval.files.read import RetrievalFiles, read_retrieval
from scorewire.tracking.files.read import TrackingFiles, read_names, read_tracking

__all__ = [
    "MotFiles",
    "RetrievalFiles",
    "TrackingFiles",
    "Tracks",
    "read_array",
    "read_mot",
    "read_names",
    "read_retrieval",
    "read_tracking",
]
