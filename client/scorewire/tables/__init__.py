"""Results as tables, and tables as text, CSV, Markdown or LaTeX."""

from scorewire.tables.retrieval import retrieval_table
from scorewire.tables.table import Table
from scorewire.tables.tracking import tracking_table

__all__ = ["Table", "retrieval_table", "tracking_table"]
