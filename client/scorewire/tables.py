"""Results as tables, and tables as text, CSV, Markdown or LaTeX."""

from scorewire.retrieval.tables import retrieval_table
from scorewire.tabular.table import Table
from scorewire.tracking.tables import tracking_table

__all__ = ["Table", "retrieval_table", "tracking_table"]
