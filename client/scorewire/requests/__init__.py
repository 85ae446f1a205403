"""Users' arrays and options as request messages. The caller's arrays are read, and never changed or kept."""
