"""The formulas. They take and return arrays and dataclasses, and know no message, file or plot."""
