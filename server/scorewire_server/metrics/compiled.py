"""Compiled kernels that start quickly.

Importing and starting numba takes longer than most jobs. So numba compiles a kernel once, its machine code is kept on
disk, and later processes load that code with llvmlite alone and call it through ctypes.
"""

import contextlib
import ctypes
import functools
import hashlib
import importlib
import importlib.util
import logging
import marshal
import os
import struct
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from scorewire_server.errors import NotConfigured

_METRICS = Path(__file__).parent
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int64))  # releases the GIL
_CONTIGUOUS_AND_ALIGNED = 0x101  # of ndarray.flags.num
_PLAIN: dict[type, Any] = {bool: np.bool_, int: (int, np.integer), float: (float, np.floating)}

_loading = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child must not inherit the compiler's locks while they are held
    os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)


class Kernel:
    """A function under `jit.kernel`, reached by name so that its module is imported only to compile it.

    Its arguments are C-contiguous arrays, ints (int64), floats (float64), bools, and tuples or NamedTuples of those.
    It is compiled once for each combination of their types, and runs without the GIL. A call gives the int that the
    function returns, or 0 if it returns nothing.
    """

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name
        self._loaded: dict[tuple[Any, ...], tuple[Callable[..., int], struct.Struct]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self._module, self._name)

    def __call__(self, *arguments: Any) -> int:
        return self._run((), [], [], arguments)

    def partial(self, *leading: Any) -> Callable[..., int]:
        """The kernel with its first arguments given. They are examined once, which makes each call quicker."""
        kinds: list[Any] = []
        words: list[Any] = []
        _flatten(leading, kinds, words)
        return lambda *arguments: self._run(leading, kinds.copy(), words.copy(), arguments)

    def _run(self, leading: tuple[Any, ...], kinds: list[Any], words: list[Any], arguments: tuple[Any, ...]) -> int:
        _flatten(arguments, kinds, words)
        entry, layout = self._loaded.get(tuple(kinds)) or self._load(tuple(kinds), words, leading + arguments)
        answer = ctypes.c_int64()
        if entry(layout.pack(*words), answer):
            raise IndexError(f"the kernel {self._name} failed a check, such as that of an array's bounds")
        return answer.value

    def _load(
        self, kinds: tuple[Any, ...], words: list[Any], arguments: tuple[Any, ...]
    ) -> tuple[Callable[..., int], struct.Struct]:
        with _loading:
            if kinds not in self._loaded:
                described = repr((self._module, self._name, kinds, _sources(self._module), _toolchain()))
                symbol = f"{self._name}_{hashlib.sha256(described.encode()).hexdigest()[:32]}"
                entry = _linked(_read(symbol) or self._compile(symbol, arguments), symbol)
                layout = "".join("d" if isinstance(word, float) else "q" for word in words)
                self._loaded[kinds] = entry, struct.Struct(layout)
            return self._loaded[kinds]

    def _compile(self, symbol: str, arguments: tuple[Any, ...]) -> list[bytes]:
        from scorewire_server.metrics import jit

        if jit.is_disabled():
            raise NotConfigured("scorewire's kernels must be compiled, but NUMBA_DISABLE_JIT forbids it: unset that")
        function = getattr(importlib.import_module(self._module), self._name)
        objects, stands_alone = jit.machine_code(function, arguments, symbol)
        if stands_alone:
            _write(symbol, objects)
        else:
            logging.getLogger(__name__).warning("the kernel %s needs numba's runtime, so it is not cached", self._name)
        return objects


@functools.cache
def _named(module: str, name: str) -> Kernel:
    """The kernel that a pickle names. A worker loads it once, however many tasks carry it."""
    return Kernel(module, name)


def _flatten(values: tuple[Any, ...], kinds: list[Any], words: list[Any]) -> None:
    """Add the values' types to `kinds`, and what `jit.machine_code` expects of them to `words`."""
    for value in values:
        if (kind := type(value)) in _PLAIN:
            kinds.append(kind)
            words.append(value)
        elif isinstance(value, np.ndarray):
            if value.flags.num & _CONTIGUOUS_AND_ALIGNED != _CONTIGUOUS_AND_ALIGNED:
                raise TypeError("a kernel takes only C-contiguous, aligned arrays")
            kinds += value.dtype, value.ndim
            words.append(id(value))
        elif isinstance(value, tuple):
            kinds += kind, len(value)
            _flatten(value, kinds, words)
        else:
            _flatten((_plain(value),), kinds, words)


def _plain(value: Any) -> bool | int | float:
    """A NumPy number, or one of a subclass, as a Python number."""
    for plain, kinds in _PLAIN.items():
        if isinstance(value, kinds):
            return plain(value)
    raise TypeError(f"a kernel takes no {type(value).__name__}")


def _origin(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {module!r}")
    return Path(spec.origin)


@functools.cache
def _sources(module: str) -> str:
    """A digest of all that a module's kernels can be made of: the folder of their kind, and the shared modules."""
    folder = _origin(module).parent
    while _METRICS in folder.parent.parents:
        folder = folder.parent
    paths = sorted([*folder.rglob("*.py"), *_METRICS.glob("*.py")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@functools.cache
def _toolchain() -> tuple[Any, ...]:
    """Everything else that decides the machine code: the versions, the CPU and numba's settings."""
    import llvmlite.binding as llvm

    numba = _origin("numba").with_name("_version.py").read_text()
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_") and "CACHE" not in item[0])
    cpu = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return sys.version, np.__version__, numba, llvm.llvm_version_info, cpu, settings


def _linked(objects: list[bytes], symbol: str) -> Callable[..., int]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    for code in objects:
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(symbol)
    engine.detach()  # never freed, since another thread may still be running the code when Python exits
    return _ENTRY(address)


def _folders() -> list[Path]:
    """Where machine code is kept, in order of preference."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "scorewire-kernels")]
    own = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [folder / "scorewire-kernels" for folder in (_METRICS / "__pycache__", Path(own)) if folder.is_absolute()]


def _is_trusted(status: os.stat_result) -> bool:
    """Whether only this user, or root, can have written a file or folder."""
    return not hasattr(os, "geteuid") or (status.st_uid in (0, os.geteuid()) and not status.st_mode & 0o022)


def _sealed(symbol: str, content: bytes) -> bytes:
    return hashlib.sha256(symbol.encode() + content).digest() + content


def _read(symbol: str) -> list[bytes] | None:
    for folder in _folders():
        with contextlib.suppress(OSError), open(folder / symbol, "rb") as file:
            if _is_trusted(folder.stat()) and _is_trusted(os.fstat(file.fileno())):
                stored = file.read()
                content = stored[hashlib.sha256().digest_size :]
                if stored == _sealed(symbol, content):
                    return list(marshal.loads(content))
    return None


def _write(symbol: str, objects: list[bytes]) -> None:
    """Keep machine code in the first folder that takes it. If none does, the next process compiles it again."""
    import tempfile

    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o755, parents=True, exist_ok=True)
            if _is_trusted(folder.stat()):
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    draft = Path(scratch, symbol)
                    draft.write_bytes(_sealed(symbol, marshal.dumps(objects)))
                    draft.chmod(0o644)
                    draft.replace(folder / symbol)
                return
