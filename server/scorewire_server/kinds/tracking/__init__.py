"""Single-target tracking: from its messages to its metrics and back."""
