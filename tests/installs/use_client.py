"""Real work for a client-only install. Prints its figures as JSON."""

import json
import multiprocessing
import pickle
import sys

import numpy as np

import scorewire

NAMES = ("query_codes", "gallery_codes", "query_labels", "gallery_labels")
arrays = {name: np.load(f"{name}.npy") for name in NAMES}


def status_of_child(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(60)
    return child.exitcode


def score_again():
    sys.exit(client.retrieval(**arrays) != result)


with scorewire.connect(timeout=60) as client:
    result = client.retrieval(**arrays)
    with client.tracking_stream() as stream:
        stream.update("ball", predicted=[[10, 10, 20, 20]], truth=[[10, 10, 20, 20]])
        running = stream.current()
        statuses = [status_of_child(work) for work in (score_again, None) * 5]
        stream.update("ball", predicted=[[12, 10, 10, 20]], truth=[[12, 10, 20, 20]])
        final = stream.finish()
    client.plot(final, "plots", kinds="success")
    statuses += [status_of_child(work) for work in (score_again, None) * 5]
    figures = {
        "after_fork": client.submit_retrieval(**arrays).result().map,
        "unpickled": pickle.loads(pickle.dumps(result)).map,
        "running_overlap": running.mean_overlap,
        "final_overlap": final.scalars()["mean_overlap"],
    }
    print(json.dumps({**figures, "child_statuses": statuses}))
