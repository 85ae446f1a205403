"""Multi-object tracking in the library and on the command line."""
