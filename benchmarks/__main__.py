import compileall
import importlib
import os
import sys
from pathlib import Path

PARTS = ("retrieval", "variations", "embeddings", "tracking", "mot", "memory", "interfaces", "files", "cluster")

# Peers run one BLAS thread under each of their own, on the kernels that OpenBLAS picks for this CPU.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# As pip does for an ordinary install, and for the peers.
for package in ("client", "server"):
    compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"there is no part {unknown.pop()}; choose from {', '.join(PARTS)}")
for part in sys.argv[1:] or PARTS:
    print(f"\n## {part}", flush=True)
    importlib.import_module(f"benchmarks.{part}").main()
