"""Identities and summaries: the part of a result that shared code reads."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from scorewire.v1.common_pb2 import Identity, Summary
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.store.records import Recorded, Score


def label(result: Any, tags: Mapping[str, str]) -> None:
    """Give a result that has its summaries its identity and tags."""
    if result.summaries:
        result.identity.CopyFrom(result.summaries[0].identity)
    for message in (result, *result.summaries) if tags else ():
        message.tags.update(tags)


def score(summary: Summary) -> float | None:
    return next((figure.value for figure in summary.figures if figure.name == summary.ranked_by), None)


def key(identity: Identity) -> str:
    """Equal for equal identities. It is stored, so it must not change."""
    parts = [identity.kind, dict(identity.rules), identity.truth, identity.scope, dict(identity.division)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def for_the_store(result: Any) -> Recorded:
    data = result.SerializeToString()
    limits.check("bytes in a recorded result", len(data), limits.MAX_RECORDED_BYTES)
    return Recorded(
        data, [Score(key(each.identity), score(each), each.SerializeToString()) for each in result.summaries]
    )


def check_comparable(names: tuple[str, str], first: Identity, second: Identity) -> None:
    """Refuse two results unless they differ at most in their division."""
    both = " and ".join(names)
    if (first.kind, first.truth) != (second.kind, second.truth):
        raise InvalidInput(f"{both} were not scored on the same labels or truth")
    for rule in sorted({*first.rules, *second.rules}):
        one, other = (identity.rules.get(rule, "not set")[: limits.MAX_NAME_LENGTH] for identity in (first, second))
        if one != other:
            raise InvalidInput(f"{both} have different definitions: {rule} is {one} in one, and {other} in the other")
    if first.scope != second.scope:
        raise InvalidInput(f"{both} were not scored on the same sequences, frames or queries")
