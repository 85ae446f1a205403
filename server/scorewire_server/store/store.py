"""A data folder, opened."""

from pathlib import Path

from scorewire_server.store.database import Database
from scorewire_server.store.datasets import Datasets
from scorewire_server.store.runs import Runs
from scorewire_server.store.tokens import Tokens


class Store:
    def __init__(self, folder: Path) -> None:
        database = Database(folder)
        self.datasets, self.runs, self.tokens = Datasets(database), Runs(database), Tokens(database)

    def close(self) -> None:
        self.tokens.close()
