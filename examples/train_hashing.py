"""Train a hashing network on two processes, and score it every epoch while training goes on.

Its outputs are scored twice: as binary codes, and as the embeddings that they are before their signs are taken.
The scores come from the embedded service, or from the server in SCOREWIRE_SERVER.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

import scorewire

RANKS, FEATURES, CLASSES, BITS, TOP_K = 2, 64, 10, 32, 100


def make_splits():
    """Training items, queries and gallery, as (id, features, class). Odd sizes make DistributedSampler pad."""
    random = torch.Generator().manual_seed(0)
    centres = torch.randn(CLASSES, FEATURES, generator=random)

    def split(size):
        labels = torch.randint(CLASSES, (size,), generator=random)
        features = centres[labels] + 2 * torch.randn(size, FEATURES, generator=random)
        return TensorDataset(torch.arange(size), features, labels)

    return split(2001), split(301), split(3001)


def make_model():
    return nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, BITS), nn.Tanh())


def make_loader(split, shuffle=False):
    sampler = DistributedSampler(split, shuffle=shuffle)
    return DataLoader(split, batch_size=64, sampler=sampler, num_workers=2, multiprocessing_context="fork")


def train_epoch(model, optimiser, loader):
    for _, features, labels in loader:
        codes = model(features)
        similar = (labels[:, None] == labels).float()
        loss = nn.functional.binary_cross_entropy_with_logits(codes @ codes.T / 4, similar)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


@torch.no_grad()
def encode(model, split, side):
    """Every rank's rows, shuffled and padded as they come: the ids let scorewire order them and drop the repeats."""
    batches = [(ids, model(features), labels) for ids, features, labels in make_loader(split)]
    arrays = {}
    for name, parts in zip(("ids", "codes", "labels"), zip(*batches, strict=True), strict=True):
        mine = torch.cat(parts)
        everyone = [torch.empty_like(mine) for _ in range(RANKS)]
        dist.all_gather(everyone, mine)
        arrays[f"{side}_{name}"] = torch.cat(everyone)
    return arrays


def submit(client, arrays):
    """Both jobs, by the prefix of their figures."""
    as_embeddings = {name.replace("codes", "embeddings"): value for name, value in arrays.items()}
    return {
        "": client.submit_retrieval(**arrays, top_k=TOP_K, curves=False),
        "embeddings/": client.submit_retrieval(**as_embeddings, protocol="metric-learning", curves=False),
    }


def log(epoch, futures):
    """The same dict suits wandb.log, mlflow.log_metrics and SummaryWriter.add_scalars."""
    figures = {"epoch": epoch}
    for prefix, future in futures.items():
        figures |= future.result().scalars(prefix)
    print(json.dumps(figures), flush=True)


def work(rank, rendezvous, arguments):
    dist.init_process_group("gloo", init_method=rendezvous, rank=rank, world_size=RANKS)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    training, queries, gallery = make_splits()
    model, loader = make_model(), make_loader(training, shuffle=True)
    parallel = nn.parallel.DistributedDataParallel(model)
    optimiser = torch.optim.Adam(model.parameters(), lr=2e-3)

    with scorewire.connect() as client:  # lazy, so it costs the other ranks nothing
        pending = None
        for epoch in range(1, arguments.epochs + 1):
            loader.sampler.set_epoch(epoch)
            train_epoch(parallel, optimiser, loader)
            if pending:
                log(*pending)
            arrays = encode(model, queries, "query") | encode(model, gallery, "gallery")
            if rank == 0:
                pending = epoch, submit(client, arrays)
        if pending:
            log(*pending)
    if rank == 0 and arguments.save:
        torch.save(model.state_dict(), arguments.save)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--save", metavar="FILE", help="write the final weights here")
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"  # both ranks are on this machine
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(work, (Path(folder, "ranks").as_uri(), parser.parse_args()), nprocs=RANKS)
