"""Charts to image files. Nothing else imports matplotlib."""

import os
import sys
from contextlib import suppress

# Jupyter names its backend in MPLBACKEND, and matplotlib fails at import where that is not installed. Files need no
# backend, but a notebook that embeds the service must keep its own.
if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", "")):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend
