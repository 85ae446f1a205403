"""`scorewire demo`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from scorewire.cli import options
from scorewire.cli.output import Output, note
from scorewire.cli.plots import Plots
from scorewire.retrieval import command as retrieval
from scorewire.tracking import command as tracking

if TYPE_CHECKING:
    from scorewire.client import Client


@click.command()
@click.option("--out", default="demo", show_default=True, metavar="DIR", help="Where to write the plots.")
@options.connection
def demo(client: Client, out: str) -> None:
    """Score both jobs on generated data of realistic size, and write the plots."""
    from scorewire import synthetic

    note("Retrieval: 2,100 queries against 193,734 items with 21 labels. The first run compiles the kernel.")
    results = [
        client.retrieval(**synthetic.retrieval(2100, 193_734, bits), top_k=5000, per_query=True, name=f"{bits} bits")
        for bits in (16, 32, 64)
    ]
    plots = Plots(os.path.join(out, "retrieval"))
    retrieval.show(Output(), results, client.compare(results), ["summary", "comparison"])
    plots.draw(client, results)

    note("Tracking: 3 trackers on 100 sequences of about 600 frames.")
    truth = synthetic.truth(sequences=100, frames=600)
    trackers = {
        name: synthetic.tracker(truth, noise) for name, noise in (("steady", 0.05), ("jittery", 0.1), ("lax", 0.2))
    }
    benchmark = client.tracking(trackers=trackers, truth=truth, protocol="otb")
    plots = Plots(os.path.join(out, "tracking"))
    click.echo()
    tracking.show(Output(), benchmark)
    plots.draw(client, benchmark)
    sequence = client.tracking(trackers=trackers, truth=truth, sequences=[next(iter(truth))], per_frame=True)
    Plots(os.path.join(out, "sequence")).draw(client, sequence)
