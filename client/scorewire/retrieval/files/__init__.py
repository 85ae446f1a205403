"""The files of a retrieval job."""
