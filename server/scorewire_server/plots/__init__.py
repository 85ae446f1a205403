"""Plots of results: messages become plain charts, and charts become images. No metric is computed here."""
