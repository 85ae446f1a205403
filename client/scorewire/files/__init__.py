"""Text, arrays and archives, read without knowing what kind of evaluation they are for."""
