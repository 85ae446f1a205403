"""Tables that every kind of evaluation shares, and their formats."""
