"""`python -m scorewire` is the `scorewire` command."""

from scorewire.cli.main import main

main()
