"""`scorewire demo`."""

import os
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options
from scorewire.cli.output import Output, note
from scorewire.cli.plots import Plots
from scorewire.errors import InputError
from scorewire.retrieval import command as retrieval
from scorewire.tracking import command as tracking

if TYPE_CHECKING:
    from scorewire import Client

_ENCODERS = {"large": 0.9, "small": 1.1}
_TRACKERS = {"steady": 0.05, "jittery": 0.1, "lax": 0.2}
# The share of bits that each made-up method gets wrong, epoch by epoch.
_TRAININGS = {
    "converged": (0.33, 0.28, 0.25, 0.23, 0.22, 0.215, 0.213, 0.212),
    "still-learning": (0.35, 0.34, 0.325, 0.305, 0.285, 0.265, 0.245, 0.225),
    "overfitting": (0.32, 0.26, 0.22, 0.20, 0.21, 0.23, 0.25, 0.27),
    "shallow": (0.35, 0.325, 0.312, 0.305, 0.302, 0.30, 0.30, 0.299),
}


@click.command()
@click.option("--out", default="demo", show_default=True, metavar="DIR", help="Where to write the plots.")
@options.connection
def demo(client: Client, out: str) -> None:
    """Score every kind of job on generated data of realistic size, and write the plots.

    With --data-dir it also stores data sets and runs there, to open with `scorewire serve --http`.
    """
    folder = click.get_current_context().params["data_dir"]
    if folder and any(each.name.startswith("demo-") for each in client.datasets.list()):
        raise InputError(f"{folder} holds the demo already: name another --data-dir")
    _codes(client, out)
    _embeddings(client, out)
    _one_target(client, out)
    _many_objects(client, out)
    if folder:
        _fill_store(client, folder)


def _codes(client: Client, out: str) -> None:
    from scorewire import synthetic

    note("Binary codes: 2,100 queries against 193,734 items with 21 labels. The first run compiles the kernels.")
    results = [
        client.retrieval(**synthetic.retrieval(2100, 193_734, bits), top_k=5000, per_query=True, name=f"{bits} bits")
        for bits in (16, 32, 64)
    ]
    retrieval.show(Output(), results, client.compare(results), ["summary", "comparison"])
    Plots(os.path.join(out, "retrieval")).draw(client, results)


def _embeddings(client: Client, out: str) -> None:
    from scorewire import synthetic

    note("Re-identification: 3,368 queries against 19,732 embeddings of 512 dimensions, from 6 cameras.")
    jobs = {
        name: synthetic.embeddings(3368, 19_732, 512, classes=750, cameras=6, noise=noise)
        for name, noise in _ENCODERS.items()
    }
    results = [client.retrieval(**job, protocol="fast-reid", name=name) for name, job in jobs.items()]
    retrieval.show(Output(), results, None, ["summary"])
    Plots(os.path.join(out, "embeddings")).draw(client, results)


def _one_target(client: Client, out: str) -> None:
    from scorewire import synthetic

    note("One target: 3 trackers on 100 sequences of about 600 frames.")
    truth = synthetic.truth(sequences=100, frames=600)
    trackers = {name: synthetic.tracker(truth, noise) for name, noise in _TRACKERS.items()}
    benchmark = client.tracking(trackers=trackers, truth=truth, protocol="otb")
    tracking.show(Output(), benchmark)
    Plots(os.path.join(out, "tracking")).draw(client, benchmark)
    sequence = client.tracking(trackers=trackers, truth=truth, sequences=[next(iter(truth))], per_frame=True)
    Plots(os.path.join(out, "sequence")).draw(client, sequence)


def _many_objects(client: Client, out: str) -> None:
    from scorewire import synthetic

    note("Many objects: 2 trackers on sequences of people walking.")
    truth = synthetic.mot_truth()
    result = client.mot(trackers=_object_trackers(truth), truth=truth, protocol="mot17", timeline=True)
    click.echo(result.table())
    plots = Plots(os.path.join(out, "mot"))
    plots.draw(client, result)
    plots.draw(client, result, sequence=next(iter(truth)), kinds=["timeline"])


def _object_trackers(truth: dict[str, Any]) -> dict[str, Any]:
    from scorewire import synthetic

    return {"steady": synthetic.mot_results(truth), "jumpy": synthetic.mot_results(truth, noise=0.08, switches=0.02)}


def _fill_store(client: Client, folder: str) -> None:
    from scorewire import synthetic

    labels = {name: value for name, value in synthetic.retrieval(500, 20_000, 32).items() if name.endswith("labels")}
    client.datasets.add_retrieval("demo-hashing", **labels)
    for bits in (32, 64):
        for method, errors in _TRAININGS.items():
            for epoch, flipped in enumerate(errors, 1):
                job = synthetic.retrieval(500, 20_000, bits, flipped=flipped)
                client.retrieval(
                    query_codes=job["query_codes"],
                    gallery_codes=job["gallery_codes"],
                    dataset="demo-hashing",
                    top_k=1000,
                    record=f"{method}-{bits}",
                    step=10 * epoch,
                    tags={"method": method},
                )
    truth = synthetic.truth(sequences=30, frames=300)
    trackers = {name: synthetic.tracker(truth, noise) for name, noise in _TRACKERS.items()}
    client.datasets.add_tracking("demo-tracking", truth=truth, protocol="otb")
    client.tracking(trackers=trackers, dataset="demo-tracking", record="single")
    crowd = synthetic.mot_truth()
    client.datasets.add_mot("demo-mot", truth=crowd, protocol="mot17")
    client.mot(trackers=_object_trackers(crowd), dataset="demo-mot", record="crowd")
    hidden = synthetic.truth(sequences=30, frames=300, seed=1)
    client.datasets.add_tracking("demo-challenge", truth=hidden, protocol="otb", sealed=True)
    client.tracking(predicted=synthetic.tracker(hidden, 0.1), dataset="demo-challenge", record="baseline")
    note(f"Stored data sets and runs in {folder}. To see them:")
    note(f"  scorewire serve --data-dir {folder} --http 127.0.0.1:8080")
    if client.tokens.list():
        note("and sign in at http://127.0.0.1:8080 with one of the folder's tokens")
    else:
        note(f"and sign in at http://127.0.0.1:8080 with this token, shown once: {client.tokens.add('admin', 'admin')}")
