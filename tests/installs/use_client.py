"""Real work for a client-only install, on Python 3.9+. Prints its figures as JSON."""

import json
import multiprocessing
import pickle

import numpy as np

import scorewire

NAMES = ("query_codes", "gallery_codes", "query_labels", "gallery_labels")
arrays = {name: np.load(f"{name}.npy") for name in NAMES}

with scorewire.connect(timeout=60) as client:
    result = client.retrieval(**arrays)
    with client.tracking_stream() as stream:
        stream.update("ball", predicted=[[10, 10, 20, 20]], truth=[[10, 10, 20, 20]])
        running = stream.current()
        stream.update("ball", predicted=[[12, 10, 10, 20]], truth=[[12, 10, 20, 20]])
        final = stream.finish()
    client.plot(final, "plots", kinds="success")

    forking = multiprocessing.get_context("fork")
    answers = forking.Queue()
    child = forking.Process(target=lambda: answers.put(client.retrieval(**arrays).map), daemon=True)
    child.start()
    figures = {
        "in_child": answers.get(timeout=60),
        "after_fork": client.submit_retrieval(**arrays).result().map,
        "unpickled": pickle.loads(pickle.dumps(result)).map,
        "running_overlap": running.mean_overlap,
        "final_overlap": final.scalars()["mean_overlap"],
    }
    child.join(60)
    print(json.dumps({**figures, "child_status": child.exitcode}))
