"""Every feature through each interface, on tiny, usual and ten-times inputs that the code was not tuned on."""

import json
import shutil
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import grpc
import numpy as np

import scorewire
from benchmarks import embeddings_peers as peers
from benchmarks import got10k_report, over_http, retrieval_peers
from benchmarks.measure import SCOREWIRE, best, duration, header, process, ratio, row
from benchmarks.mot import write_files
from benchmarks.tracking import write
from scorewire import synthetic
from tests.support.processes import ADMIN_TOKEN, Server
from tests.support.samples import save

NODE = Path(__file__).parent.parent / "examples/node"
RETRIEVAL = {"tiny": (10, 100), "usual": (1500, 90_000), "ten times": (1500, 900_000)}
TRACKING = {"tiny": (1, 100), "usual": (120, 900), "ten times": (1200, 900)}
EMBEDDINGS = {"tiny": (10, 100), "usual": (1000, 9000), "ten times": (1000, 90_000)}
MOT = {"tiny": (1, 20, 5), "usual": (7, 700, 20), "ten times": (70, 700, 20)}
EMPTY_SERVER = """
import asyncio, grpc
async def answer(request, context): return b""
async def main():
    handler = grpc.method_handlers_generic_handler("empty", {"call": grpc.unary_unary_rpc_method_handler(answer)})
    server = grpc.aio.server(handlers=[handler])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await asyncio.sleep(120)
asyncio.run(main())
"""


def timed(work):
    return duration(best(work, 20, 1.0)[0])


def command(*arguments, **settings):
    return duration(process(SCOREWIRE, *arguments, repeats=3, budget=3, **settings)[0])


def node(server, *arguments):
    if not (shutil.which("node") and (NODE / "node_modules").exists()):
        return "not installed"
    return duration(json.loads(process("node", NODE / "time.js", server.address, *arguments, repeats=1)[1])["seconds"])


def scoring(folder, server, clients):
    header("Work", "Size", "Peer, in memory", "Embedded", "Remote", "HTTP", "Node", "CLI, embedded", "CLI, remote")

    def report(name, size, peer, call, posted, in_node, arguments):
        seconds, answer = best(partial(posted, server.http_address), 10, 1.0)
        row(
            *(name, size, peer, *(timed(partial(call, client)) for client in clients)),
            *(duration(seconds) if answer else "too large", in_node),
            *(command(*arguments), command(*arguments, "--server", server.address)),
        )

    for shape in RETRIEVAL.values():
        job = synthetic.retrieval(*shape, 64, classes=10, multi_hot=False, seed=7)
        faiss = min(best(partial(retrieval_peers.faiss_flat, job, 100, heap))[0] for heap in (False, True))
        report(
            *("Codes, mAP@100", "{:,} x {:,}".format(*shape), f"faiss {duration(faiss)}"),
            partial(scorewire.Client.retrieval, **job, top_k=100, curves=False),
            partial(over_http.retrieval, job=job, top_k=[100]),
            node(server, *shape),
            ["retrieval", *save(folder, job), "--top-k", 100, "--no-curves"],
        )
    for shape in EMBEDDINGS.values():
        job = synthetic.embeddings(*shape, 256, classes=shape[1] // 20, seed=7)
        report(
            *("Embeddings, mAP", "{:,} x {:,}".format(*shape), "product " + timed(partial(peers.bare_product, job))),
            partial(scorewire.Client.retrieval, **job, curves=False),
            partial(over_http.retrieval, job=job),
            "-",
            ["retrieval", *save(folder, job), "--no-curves"],
        )
    for size, shape in TRACKING.items():
        truth = synthetic.truth(*shape, seed=7)
        job = {"predicted": synthetic.tracker(truth, 0.15), "truth": truth, "protocol": "otb"}
        frames, pairs = sum(map(len, truth.values())), [(job["predicted"][name].copy(), truth[name]) for name in truth]
        files = write(folder / size / "truth", truth, "%d"), write(folder / size / "ours", job["predicted"], "%.2f")
        report(
            *("One target", f"{frames:,} frames", "got10k " + timed(partial(got10k_report.success_auc, pairs))),
            partial(scorewire.Client.tracking, **job),
            partial(over_http.tracking, **job),
            node(server, "tracking", frames),
            ["tracking", "--truth", files[0], "--results", files[1], "--protocol", "otb"],
        )
    for size, shape in MOT.items():
        truth = synthetic.mot_truth(*shape, seed=7)
        job = {"predicted": synthetic.mot_results(truth), "truth": truth, "protocol": "mot17"}
        files = write_files(folder / size / "mot", truth, job["predicted"])
        report(
            *("Many objects", f"{sum(map(len, truth.values())):,} boxes", "-"),
            partial(scorewire.Client.mot, **job),
            partial(over_http.mot, **job),
            "-",
            ["mot", "--truth", files / "truth", "--results", files / "results", "--protocol", "mot17"],
        )


def plain_plot(result):
    from matplotlib.figure import Figure

    figure = Figure((3.5, 3.1), dpi=300, layout="tight")
    axes = figure.subplots()
    axes.plot(result.pr_by_rank.recall, result.pr_by_rank.precision, label="method")
    axes.legend()
    with tempfile.TemporaryFile() as file:
        figure.savefig(file, format="png")


def features(clients):
    from scipy.stats import bootstrap

    header("Work", "Floor or peer", "Embedded", "Remote")

    def report(name, beside, work):
        row(name, beside, *(timed(partial(work, client)) for client in clients))

    job, truth = synthetic.retrieval(1500, 90_000, 64, seed=7), synthetic.truth(120, 900, seed=7)
    boxes = {"predicted": synthetic.tracker(truth, 0.15), "protocol": "otb"}
    top = {"top_k": 1000, "curves": False}
    codes = {name: job[name] for name in ("query_codes", "gallery_codes")}
    labels = {name: job[name] for name in ("query_labels", "gallery_labels")}
    result = clients[0].retrieval(**job, per_query=True)
    trackers = {f"tracker {n}": synthetic.tracker(truth, 0.02 * n) for n in range(1, 16)}
    ranked = clients[0].tracking(trackers=trackers, truth=truth, protocol="otb")
    for client in clients:
        client.datasets.add_retrieval("labels", **labels)
        client.datasets.add_tracking("truth", truth=truth, protocol="otb")

    direct = "mAP@1,000 alone " + timed(partial(clients[0].retrieval, **job, **top))
    report("With stored labels", direct, lambda client: client.retrieval(**codes, **top, dataset="labels"))
    report("Recorded", direct, lambda client: client.retrieval(**job, **top, record="run", replace=True))
    resampled = "SciPy's interval alone " + timed(
        partial(bootstrap, [result.per_query.ap], np.mean, n_resamples=2000, method="percentile")
    )
    report("With an interval", resampled, lambda client: client.retrieval(**job, **top, bootstrap=True))
    report("Three methods compared", resampled, lambda client: client.compare([result] * 3))
    direct = "otb alone " + timed(partial(clients[0].tracking, **boxes, truth=truth))
    report("Tracking with stored truth", direct, lambda client: client.tracking(**boxes, dataset="truth"))
    report("Eight protocols", direct, lambda client: client.tracking(**boxes | {"protocol": "all"}, truth=truth))
    report("Per-frame output", direct, lambda client: client.tracking(**boxes, truth=truth, per_frame=True))
    report("15 trackers compared", resampled, lambda client: client.compare(ranked))
    drawn = "matplotlib " + timed(partial(plain_plot, result))
    for image_format in ("png", "svg", "pdf"):
        report(
            f"A PR plot, {image_format}",
            drawn,
            partial(scorewire.Client.plot, results=result, kinds="pr_by_rank", format=image_format),
        )
    report("A success plot of 15 trackers", drawn, lambda client: client.plot(ranked, kinds="success"))
    report("A run's result", "", lambda client: client.runs.get("run"))
    report("A leaderboard", "", lambda client: client.runs.leaderboard("labels"))


def fixed_costs(folder, remote):
    header("Fixed cost", "Floor", "Its time", "scorewire", "Times the floor")

    def report(name, floor_name, floor, ours):
        row(name, floor_name, duration(floor), duration(ours), ratio(ours, floor))

    tiny, box = synthetic.retrieval(3, 7, 16), np.array([[1.0, 1, 4, 4]] * 10)
    with subprocess.Popen([sys.executable, "-c", EMPTY_SERVER], stdout=subprocess.PIPE) as empty:
        channel = grpc.insecure_channel(f"127.0.0.1:{int(empty.stdout.readline())}", [("grpc.enable_http_proxy", 0)])
        calls = [
            partial(channel.unary_unary("/empty/call"), b""),
            partial(remote.retrieval, **tiny),
            partial(remote.tracking, predicted=box, truth=box),
        ]
        # They take turns, and the median counts: the time to wake another process drifts by a factor of two.
        rounds = [[timeit.timeit(call, number=100) / 100 for call in calls] for _ in range(30)]
        empty.kill()
    floor, *ours = np.median(rounds, axis=0)
    for name, seconds in zip(("retrieval", "tracking call"), ours, strict=True):
        report(f"A tiny remote {name}", "an empty gRPC call", floor, seconds)
    floor = process(sys.executable, "-c", "import numpy", repeats=15)[0]
    report("`scorewire --help`", "importing NumPy", floor, process(SCOREWIRE, "--help", repeats=15)[0])
    arguments = [SCOREWIRE, "retrieval", *save(folder, tiny)]
    floor = process(sys.executable, "-c", "import numba; numba.njit(lambda: 0)()")[0]
    report(
        "The first retrieval after an install",
        "compiling an empty function",
        floor,
        process(*arguments, repeats=1, NUMBA_CACHE_DIR=folder / "cache")[0],
    )
    report("Later ones", "compiling an empty function", floor, process(*arguments, NUMBA_CACHE_DIR=folder / "cache")[0])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        embedded = scorewire.connect(data_dir=folder / "embedded")
        with Server("--http", "127.0.0.1:0") as server, server.connect() as remote:
            fixed_costs(folder, remote)
            scoring(folder, server, [embedded, remote])
        with Server("--data-dir", folder / "remote", token=ADMIN_TOKEN) as server, server.connect() as remote:
            features([embedded, remote])
