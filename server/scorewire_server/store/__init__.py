"""What a server keeps in its data folder: one SQLite file, and immutable array files named by their digest."""
