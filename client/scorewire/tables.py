"""Results as tables, and tables as text, CSV, Markdown or LaTeX."""

from scorewire.mot.tables import mot_table
from scorewire.retrieval.tables import retrieval_table
from scorewire.tabular.comparison import comparison_table
from scorewire.tabular.pivot import table
from scorewire.tabular.table import Table
from scorewire.tracking.tables import tracking_table

__all__ = ["Table", "comparison_table", "mot_table", "retrieval_table", "table", "tracking_table"]
