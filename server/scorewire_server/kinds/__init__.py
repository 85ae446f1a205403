"""A folder for each kind of evaluation. `service/kinds.py` says what each must hold."""
