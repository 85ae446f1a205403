"""Arrays that a service in its caller's process reads where they lie. A message carries only the key."""

import os
import weakref
from typing import Any

from numpy.typing import NDArray

from scorewire.codec import CodecError

_lenders: weakref.WeakValueDictionary[str, Lender] = weakref.WeakValueDictionary()


class Lender:
    """Its loans last as long as it does. Their keys cannot be guessed, so no other caller has them."""

    def __init__(self) -> None:
        self._secret = os.urandom(16).hex()
        self.arrays: dict[str, NDArray[Any]] = {}
        _lenders[self._secret] = self

    def lend(self, array: NDArray[Any]) -> str:
        key = f"{self._secret}/{len(self.arrays)}"
        lent = self.arrays[key] = array.view()
        lent.setflags(write=False)
        return key


def borrow(name: str, key: str) -> NDArray[Any]:
    try:
        return _lenders[key.partition("/")[0]].arrays[key]
    except KeyError:
        raise CodecError(f"{name} names a loan, which only a service in its caller's process can read") from None
