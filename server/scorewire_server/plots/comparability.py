"""How results differ in what they scored, in words for a legend or a title."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from scorewire.v1.common_pb2 import Summary
from scorewire_server.plots.chart import Chart
from scorewire_server.plots.names import printable

_MOST_WORDS = 3  # two protocols may differ in a dozen rules


def marked(chart: Chart, summaries: Mapping[str, Summary]) -> Chart:
    """The chart with a caveat and each line's own rules, if its lines differ in rules, truth or scope."""
    known = {line.name: summaries[line.name] for line in chart.lines if line.name in summaries}
    found = dict(zip(known, differences(list(known.values())), strict=True))
    if not any(found.values()):
        return chart
    lines = []
    for line in chart.lines:
        said = re.findall(r"\w+", line.label)
        words = [text for value, text in found.get(line.name, ()) if not value or value not in said]
        lines.append(replace(line, detail=", ".join(filter(None, [line.detail, *words]))))
    return replace(chart, lines=lines, caveat="Not comparable: the rules or the data differ")


def differences(summaries: Sequence[Summary]) -> list[list[tuple[str, str]]]:
    """What sets each apart from the others, leaving out their divisions: a rule's value, or "", and the words."""
    identities = [summary.identity for summary in summaries]
    found = differing([identity.rules for identity in identities])
    truths = list(dict.fromkeys(identity.truth for identity in identities if identity.truth))
    scopes = list(dict.fromkeys(identity.scope for identity in identities))
    by_coverage = len({summary.coverage for summary in summaries}) >= len(scopes)
    for summary, words in zip(summaries, found, strict=True):
        identity = summary.identity
        if len(truths) > 1 and identity.truth:
            words.append(("", f"truth {truths.index(identity.truth) + 1}"))
        elif len(scopes) > 1 and not words:
            words.append(
                ("", printable(summary.coverage) if by_coverage else f"part {scopes.index(identity.scope) + 1}")
            )
    return found


def differing(settings: Sequence[Mapping[str, str]]) -> list[list[tuple[str, str]]]:
    """For each, its values of the keys on which they do not all agree, and those in words."""
    keys = sorted({key for each in settings for key in each}, key=lambda key: (key != "protocol", key))
    keys = [key for key in keys if len({each.get(key) for each in settings}) > 1]
    return [
        [(each[key], printable(f"{key}={each[key][:50]}")) for key in keys if key in each][:_MOST_WORDS]
        for each in settings
    ]
