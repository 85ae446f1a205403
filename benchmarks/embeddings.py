"""Whole rankings of embeddings by cosine, from float32 arrays, against peers that return the same figure."""

from functools import partial

import numpy as np

import scorewire
from benchmarks import embeddings_peers as peers
from benchmarks.measure import best, duration, header, ratio, real_data, row
from benchmarks.memory import peak_mib
from tests.support.processes import Server

PEER_QUERIES = 6000
"""In a larger leave-one-out job the peers score this many queries, and their time is scaled up."""


def embedded(labels, dims, noise, seed=0):
    """Rows of length 1 around a centre for each class."""
    centres = np.random.default_rng(99).standard_normal((labels.max() + 1, dims), np.float32)
    rows = np.random.default_rng(seed).standard_normal((len(labels), dims), np.float32)
    for part in (slice(start, start + 10_000) for start in range(0, len(rows), 10_000)):
        rows[part] = noise * rows[part] + centres[labels[part]]
        rows[part] /= np.linalg.norm(rows[part], axis=1, keepdims=True)
    return rows


def job_of(query_labels, gallery_labels, dims, noise):
    job = {"query_labels": query_labels, "gallery_labels": gallery_labels}
    for seed, side in enumerate(("query", "gallery")):
        job[f"{side}_embeddings"] = embedded(job[f"{side}_labels"], dims, noise, seed)
    return job


def market(dims, distractors=0):
    """Market-1501 without id -1: its own ids and cameras where the real data is at hand. mAP is about 0.7."""
    if folder := real_data():
        real = np.load(folder / "embeddings" / "market1501_labels.npz")
        names = "query_labels", "query_cams", "gallery_labels", "gallery_cams"
        ids, cameras, gallery_ids, gallery_cameras = (real[name].ravel().astype(np.int64) for name in names)
        gallery_ids, gallery_cameras = gallery_ids[gallery_ids >= 0], gallery_cameras[gallery_ids >= 0]
    else:
        draw = np.random.default_rng(0).integers
        ids, cameras, gallery_ids, gallery_cameras = (draw(top, size=n) for n in (3368, 15_913) for top in (750, 6))
    gallery_ids, gallery_cameras = (np.pad(each, (0, distractors)) for each in (gallery_ids, gallery_cameras))
    job = job_of(ids, gallery_ids, dims, noise=0.46 * dims**0.25)
    return job | {"query_cameras": cameras, "gallery_cameras": gallery_cameras}


def leaving_one_out(items, classes):
    labels = np.arange(items) * classes // items
    rows = embedded(labels, 512, noise=2.2)
    sides = {"query_embeddings": rows, "gallery_embeddings": rows, "query_labels": labels, "gallery_labels": labels}
    return sides | {"leave_one_out": True}


def scored(client, job, curves=False):
    if job.get("leave_one_out"):
        job = {name: value for name, value in job.items() if not name.startswith("gallery")}
    protocol = "fast-reid" if "query_cameras" in job else "metric-learning" if job.get("leave_one_out") else None
    similarity = None if "scores" in job else "cosine"
    return client.retrieval(**job, protocol=protocol, similarity=similarity, skip="none", curves=curves)


def compare(name, client, job, rivals, curves=False):
    """One row for each rival, which is a name with a function from a job to its queries' APs."""
    ours, result = best(partial(scored, client, job, curves), 5, 8.0)
    queries, sample, note = len(job["query_labels"]), job, ""
    figure = result.map_at_r if job.get("leave_one_out") else result.map
    if job.get("leave_one_out") and queries > PEER_QUERIES:
        sample = job | {name: job[name][:PEER_QUERIES] for name in ("query_embeddings", "query_labels")}
        note = f", scaled from {PEER_QUERIES:,} queries"
        # The same queries against the whole gallery, each without itself.
        own_rows = {"leave_one_out": False, "junk": [[query] for query in range(PEER_QUERIES)]}
        figure = client.retrieval(**sample | own_rows, curves=False).map_at_r
    for peer, work in rivals.items():
        theirs, values = best(partial(work, sample), 3, 2.0)
        assert values is None or abs(values.mean() - figure) < 1e-5, (name, peer, values.mean(), figure)
        theirs *= queries / len(sample["query_labels"])
        row(name, peer + note, duration(theirs), duration(ours), ratio(theirs, ours), f"{ours / theirs:.2f}")


def memory(name, job):
    with Server() as server, server.connect() as client:
        idle = peak_mib(server)
        seconds, _ = best(partial(scored, client, job), 1)
        inputs = sum({id(each): np.asarray(each).nbytes for each in job.values()}.values()) >> 20
        row(name, duration(seconds), f"{inputs} MiB", f"{peak_mib(server)} MiB", f"{idle} MiB")


def main():
    header("Work", "Peer", "Its time", "scorewire", "Ratio", "Our time / its time")
    product = {"The bare float32 product": peers.bare_product}
    numpy = {"NumPy, sorting values": peers.numpy_counting, "NumPy, argsort": peers.numpy_argsort}
    at_r = {"faiss, the first R": peers.faiss_top_r} | {name: partial(peer, at_r=True) for name, peer in numpy.items()}
    random, sop = np.random.default_rng(0), leaving_one_out(60_502, 11_316)
    with Server() as server, server.connect() as remote, scorewire.connect() as client:
        scored(client, market(64), curves=True)  # compiles the kernels
        for dims in (2048, 512):
            job = market(dims)
            compare(f"Market-1501, {dims:,} dims", client, job, product)
            compare("The same through a server", remote, job, {"torch, argsort, compiled": peers.torch_and_argsort})
        compare("The same with curves, embedded", client, job, numpy, curves=True)
        job["scores"] = job.pop("query_embeddings") @ job.pop("gallery_embeddings").T
        compare("Market-1501 from a matrix", client, job, numpy)
        compare("CUB-200, leave-one-out", client, leaving_one_out(5924, 100), at_r)
        compare("SOP, leave-one-out", client, sop, at_r)
        job = job_of(random.integers(10, size=1000), random.integers(10, size=59_000), 512, noise=3.5)
        compare("CIFAR-10, 1,000 x 59,000", client, job, numpy)
        job = job_of(np.arange(70) % 11, random.integers(5000, size=1_000_000), 512, noise=2.2)
        compare("70 x 1,000,000", client, job, numpy)
    del job
    header("Job, through a server", "Time", "Its arrays", "Peak memory", "Before the job")
    memory("SOP, 512 dims", sop)
    memory("Market-1501 with ten times its gallery, 512 dims", market(512, distractors=9 * 15_913))
