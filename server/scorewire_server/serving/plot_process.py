"""A worker that draws a server's plots: it reads pickled requests, and writes each one's response or its exception."""

import pickle
import sys
import traceback
from contextlib import redirect_stdout, suppress

from scorewire.codec import CodecError
from scorewire.v1 import plots_pb2
from scorewire_server.errors import InvalidInput, ServiceError
from scorewire_server.service import plotting


def _limit_memory(more_bytes: int) -> None:
    """The server watches this process's memory. This limit is for when it grows faster than the server looks."""
    if sys.platform == "linux":
        import resource

        import numpy as np
        import psutil

        np.linalg.inv(np.eye(3) @ np.eye(3))  # BLAS maps large buffers on its first use, and touches little of them
        memory, hard = psutil.Process().memory_info(), resource.getrlimit(resource.RLIMIT_DATA)[1]
        with suppress(ValueError):  # the hard limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (memory.data + more_bytes, hard))


def _answer(request: bytes) -> bytes | Exception:
    try:
        return plotting.render(plots_pb2.PlotRequest.FromString(request)).SerializeToString()
    except ServiceError as refusal:
        return refusal
    except CodecError as error:
        return InvalidInput(str(error))
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(traceback.format_exc())


if __name__ == "__main__":
    _limit_memory(int(sys.argv[1]))
    # Buffered whatever PYTHONUNBUFFERED says: being paused cuts a write short, and only a buffer writes the rest.
    with open(sys.stdout.fileno(), "wb") as answers, redirect_stdout(sys.stderr), suppress(EOFError):
        while True:  # until the server is gone
            pickle.dump(_answer(pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
