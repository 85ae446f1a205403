"""A malformed request gets a clear refusal, and never another exception."""

import random

import numpy as np
import pytest
from plot_samples import TRACKERS, images, method, run, summary, svg_texts, tracking

from scorewire.v1 import plots_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput, LimitExceeded
from scorewire_server.service.plotting import render

NAN, INF = float("nan"), float("inf")
RUNS = {"runs": [run()]}


def ranked(precision, recall):
    return {"retrieval": [{"pr_by_rank": {"k": [1], "precision": precision, "recall": recall}}]}


def scribble(count):
    recall, precision = np.random.default_rng(0).random((2, count))
    return {"retrieval": [{"name": "a", "pr_by_rank": {"recall": recall, "precision": precision}}], "kinds": [1]}


def tracked(figure="success_auc", **tracker):
    return {"tracking": [{"definition": {"success_figure": figure}, "trackers": [tracker]}]}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "got none"),
        ({"tracking": [tracking()], "retrieval": [method()]}, "got retrieval and tracking"),
        ({**RUNS, "format": 9}, "format 9"),
        ({**RUNS, "width": -1}, "width in inches is -1"),
        ({**RUNS, "height": NAN}, "height in inches is nan"),
        ({**RUNS, "dpi": 1}, "dpi is 1"),
        ({**RUNS, "kinds": [0]}, "unspecified does not apply"),
        ({**RUNS, "kinds": [99]}, "99 does not apply"),
        ({**RUNS, "sequence": "Bolt"}, "only from tracking"),
        ({**RUNS, "styles": [{"name": "x"}]}, "style for 'x'.*'baseline'"),
        ({**RUNS, "styles": [{"name": "ana/baseline", "color": "C0"}]}, "colour 'C0'"),
        ({**RUNS, "styles": [{"name": "ana/baseline", "dash": "--"}]}, "dash '--'"),
        ({**RUNS, "styles": [{"name": "ana/baseline", "width": INF}]}, "width.*inf"),
        ({**RUNS, "styles": [{"name": "baseline", "marker": "o"}]}, "marker 'o'"),
        ({**RUNS, "x_range": {"low": 2, "high": 1}}, "`x_range` is 2 to 1"),
        ({**RUNS, "y_range": {"low": NAN}}, "`y_range` is nan"),
        ({**RUNS, "y_range": {"low": 5}}, "'mAP' would be .* expected a rising one"),
        ({**RUNS, "figures": ["mrr"]}, "no figure 'mrr'.*map, error"),
        ({**RUNS, "against": "bits"}, "'baseline' has no tag 'bits'"),
        ({**RUNS, "kinds": [plots_pb2.PLOT_KIND_BY_TAG]}, "needs `against`"),
        ({"retrieval": [method()], "figures": ["map"]}, "give `against`"),
        ({"retrieval": [method()], "against": "bits"}, "needs the summaries"),
        ({"tracking": [tracking(attributes=["IV", "SV"])], "kinds": [plots_pb2.PLOT_KIND_RADAR]}, "share 2"),
        ({"runs": [{"name": "new"}]}, "no figures"),
        ({"retrieval": [{"map": 0.5}]}, "cannot draw any plot: pr_by_rank of 'method 1' is empty"),
        (ranked([1], [1, 1]), "2 and 1 values"),
        (ranked([NAN], [1]), "holds nan"),
        (ranked([1], [1e300]), "holds 1e.300"),
        ({**ranked([1], [1]), "kinds": [plots_pb2.PLOT_KIND_DISTANCES]}, "no distances of"),
        (tracked("sequences"), "figure 'sequences'"),
        (tracked(evaluation="XRE"), "'XRE'"),
        (tracked(), "success_curve of 'tracker 1' is empty"),
        ({"tracking": [tracking(), tracking(protocol="lasot")]}, "'otb', 'lasot'"),
        ({"tracking": [tracking()], "sequence": "Car"}, "no sequence 'Car'.*'Shaking', 'Bolt'"),
        ({"tracking": [tracking()], "kinds": [plots_pb2.PLOT_KIND_ERROR_BY_FRAME]}, "one sequence"),
        ({"tracking": [tracking()], "kinds": [plots_pb2.PLOT_KIND_ATTRIBUTES]}, "no attribute"),
        ({"tracking": [tracking(TRACKERS)], "width": 2, "height": 1.5}, "too small"),
        ({"tracking": [tracking(attributes=["W" * 50, "M" * 50, "w" * 50])], "kinds": [17], "width": 1.5}, "too small"),
    ],
)
def test_invalid_input(fields, message):
    with pytest.raises(InvalidInput, match=message):
        images(**fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({**RUNS, "width": 30, "dpi": 2400}, "pixels"),
        ({**scribble(4000), "width": 30, "height": 30, "dpi": 210}, "pixels long"),
        ({**scribble(4000), "styles": [{"name": "a", "width": 8}], "dpi": 600}, "pixels long"),
        ({"tracking": [tracking(["a"], attributes=list(map(str, range(20))))], "dpi": 2000}, "plots of one call"),
        ({"runs": [run()] * (limits.MAX_PLOT_LINES + 1)}, "lines"),
        ({"runs": [run("x" * (limits.MAX_NAME_LENGTH + 1))]}, "characters"),
        ({"runs": [run("W" * 200)] * 20, "width": 1.5}, "height"),
        ({"tracking": [tracking(["a"], attributes=list(map(str, range(limits.MAX_PLOT_IMAGES // 2))))]}, "images"),
    ],
)
def test_limits(fields, message):
    with pytest.raises(LimitExceeded, match=message):
        images(**fields)


def odd_value(rng, field):
    if field.type == field.TYPE_DOUBLE:
        return rng.choice([NAN, INF, -INF, -1, 0, 5e-324, 1e-9, 0.5, 1, 2, 1e15, 1e99, -1e99, 1e308])
    if field.type == field.TYPE_STRING:
        return rng.choice(["", " ", "all", "plain", "fps", "name", "\x00", "$\\x{$", "../深", "\u0301😀", "x" * 200])
    return rng.choice([0, 1] if field.type == field.TYPE_BOOL else [0, 1, 5, 9, 10, 99, 2**31 - 1])


def damage(rng, message):
    """Changes one field, at any depth."""
    present = [field for field, _ in message.ListFields()]
    nested = [field for field in present if field.message_type]
    field = rng.choice(rng.choice([nested, nested, present, []]) or message.DESCRIPTOR.fields)
    value = getattr(message, field.name)
    repeated = hasattr(value, "append")
    if rng.random() < 0.1:
        message.ClearField(field.name)
    elif hasattr(value, "keys"):
        value[rng.choice(["", "bits"])] = rng.choice(["", "$x$"])
    elif field.message_type:
        damage(rng, (rng.choice(value) if value else value.add()) if repeated else value)
    elif not repeated:
        setattr(message, field.name, odd_value(rng, field))
    elif value and rng.random() < 0.7:
        value[rng.randrange(len(value))] = odd_value(rng, field)
    else:
        value.append(odd_value(rng, field))


SOUND = [
    {"retrieval": [method("a"), method("b")]},
    {"tracking": [tracking(attributes=["IV"], frames=3)]},
    {"tracking": [tracking(protocol="plain", sequences=["Bolt"], frames=3)]},
    {"tracking": [{"protocol": "all", "protocols": [tracking(frames=3)]}]},
    {"runs": [run(), {"name": "new", "steps": [{"figure": "map", "score": 0.5}]}]},
    {"runs": [{"steps": [{"summary": summary(0.5, tags={"bits": bits})} for bits in ("1", "64")]}], "against": "bits"},
    {"tracking": [tracking(attributes=["IV", "SV", "OCC"], frames=3)], "x_range": {"low": 0}, "y_range": {"high": 1}},
    {"retrieval": [{"score_shares": {"edges": [0, 1], "relevant": [1]}, "pr_by_rank": {"k": [1], "hit_rate": [1]}}]},
]
KINDS = [(1, 2, 3, 4), (5, 6, 7, 10), (5, 6, 7, 8, 9), (5, 6), (11,), (18,), (5, 17), (15, 16)]


@pytest.mark.parametrize("seed", range(8))
def test_damaged_requests_are_drawn_or_refused(seed):
    rng = random.Random(seed)
    for fields, kinds in [*zip(SOUND, KINDS, strict=True)] * 2:
        request = plots_pb2.PlotRequest(**fields, kinds=[rng.choice(kinds)], format=rng.choice([1, 2, 2, 3]), dpi=30)
        for _ in range(rng.randint(1, 8)):
            damage(rng, request)
        try:
            response = render(request)
        except (InvalidInput, LimitExceeded) as refusal:
            assert str(refusal).isprintable()
        else:
            assert response.images
            assert all(svg_texts(image.data) for image in response.images if image.file_name.endswith(".svg"))


@pytest.mark.parametrize("scores", [[0], [1e100, -1e100], [5e-324, 0], [1e15, 1e15 + 1], [0.5, 0.5000002]])
def test_extreme_ranges_are_drawn(scores):
    steps = [{"step": 2**32 - 2 + i, "score": score} for i, score in enumerate(scores)]
    assert svg_texts(images(runs=[{"steps": steps}], format=plots_pb2.IMAGE_FORMAT_SVG)["steps.svg"])[-1] == "run 1"
