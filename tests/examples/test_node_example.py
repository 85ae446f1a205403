import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.processes import ADMIN_TOKEN, Server, environment, run

FOLDER = Path(__file__).parents[2] / "examples/node"
pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (FOLDER / "node_modules").exists()),
    reason="needs Node, and `npm install` in examples/node",
)


def node(*arguments, status=0, **settings):
    command = ["node", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=FOLDER, env=environment(**settings), timeout=120)
    assert done.returncode == status, done.stderr
    return done


def evaluate(body, **settings):
    """What the body of an async JavaScript function returns."""
    script = f"""
        const scorewire = require("./scorewire"), synthetic = require("./synthetic");
        (async () => {{ {body} }})().then((value) => console.log(JSON.stringify(value)));"""
    return json.loads(node("-e", script, **settings).stdout)


def retrieval_input(queries, gallery):
    texts = evaluate(f"""
        const arrays = Object.entries(synthetic.retrieval({queries}, {gallery}));
        return Object.fromEntries(arrays.map(([name, array]) => [name, array.data.toString("hex")]));""")
    return {
        name: np.frombuffer(bytes.fromhex(text), "<i4" if name.endswith("labels") else "8u1")
        for name, text in texts.items()
    }


@pytest.fixture(scope="module")
def library_figures(embedded):
    """The lines that example.js should print."""
    result = embedded.retrieval(**retrieval_input(500, 200_000), packed="msb", top_k=5000)
    lines = [{name: getattr(result, name) for name in ("map", "precision_at_k", "recall_at_k")}]
    pairs = evaluate("return [5, 25].map((noise) => synthetic.tracking(600, noise))")
    for frames in (200, 400, 600):
        boxes = {
            side: {str(at): np.reshape([*pair[side].values()], (-1, 4))[:frames] for at, pair in enumerate(pairs)}
            for side in ("predicted", "truth")
        }
        result = embedded.tracking(**boxes, protocol="otb")
        lines.append({name: getattr(result, name) for name in ("frames", "success_auc", "precision_at_20")})
    truth, predicted = evaluate("""
        const { truth, predicted } = synthetic.mot(600, 8);
        const row = (frame, id, boxes, at) => [frame, id, ...boxes.subarray(4 * at, 4 * at + 4)];
        return [
          Array.from(truth.ids, (id, at) => row(truth.frames[at], id, truth.boxes, at)),
          predicted.flatMap(({ frame, ids, boxes }) => Array.from(ids, (id, at) => row(frame, id, boxes, at))),
        ];""")
    for frames in (200, 600):
        result = embedded.mot(predicted=predicted[: 8 * frames], truth=truth[: 8 * frames], protocol="mot17")
        lines.append({name: getattr(result, name) for name in ("frames", "hota", "mota", "idf1", "id_switches")})
    return [pytest.approx(line, abs=1e-12) for line in lines]


def example_figures(folder, address, **settings):
    done = node("example.js", folder, SCOREWIRE_SERVER=address, **settings)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_example_agrees_with_the_library_and_saves_plots(server, library_figures, tmp_path):
    assert example_figures(tmp_path, server.address) == library_figures
    plots = {file.name: file.read_bytes()[:4] for file in tmp_path.iterdir()}
    assert plots == dict.fromkeys(["pr_by_rank.png", "success.png", "hota_by_alpha.png"], b"\x89PNG")


def test_a_token_is_sent_and_its_lack_is_reported(team_server, library_figures, tmp_path):
    assert example_figures(tmp_path, team_server.address, SCOREWIRE_TOKEN=ADMIN_TOKEN) == library_figures
    refused = node("example.js", tmp_path, status=2, SCOREWIRE_SERVER=team_server.address)
    assert "UNAUTHENTICATED: this server needs a token" in refused.stderr


def test_a_certificate_is_trusted(library_figures, tmp_path):
    run("init", "--data-dir", tmp_path, "--host", "localhost")
    with Server("--data-dir", tmp_path, token=ADMIN_TOKEN) as team:
        access = {"SCOREWIRE_CA": tmp_path / "tls/cert.pem", "SCOREWIRE_TOKEN": ADMIN_TOKEN}
        assert example_figures(tmp_path, team.address.replace("127.0.0.1", "localhost"), **access) == library_figures
        assert "SCOREWIRE_CA" in node("example.js", tmp_path, status=2, SCOREWIRE_SERVER=team.address).stderr
    assert "SCOREWIRE_CA" not in node("example.js", tmp_path, status=2, SCOREWIRE_SERVER=team.address).stderr


def test_only_loopback_goes_without_tls():
    local = ["localhost:1", "127.0.0.1:1", "127.8.0.1:1", "[::1]:1"]
    others = ["127.example:1", "localhost.example:1", "192.0.2.1:1", "[2001:db8::1]:1", "127.0.0.1:1,192.0.2.1:1"]
    assert evaluate(f"return {local + others}.filter(scorewire.isLoopback)") == local


def test_large_messages_travel_in_chunks(server, embedded):
    body = """
        const client = new scorewire.Client();
        const result = await client.retrieval(synthetic.retrieval(5, 300000), { all_ranks: true });
        const { images } = await client.call("Plot", { retrieval: [result], kinds: ["PLOT_KIND_PR_BY_RANK"] });
        return [result.pr_by_rank.precision, images[0].media_type];"""
    precision, media_type = evaluate(body, SCOREWIRE_SERVER=server.address)
    expected = embedded.retrieval(**retrieval_input(5, 300_000), packed="msb", ranks="all")
    assert expected.message.ByteSize() > 4 << 20
    np.testing.assert_allclose(precision, expected.pr_by_rank.precision, atol=1e-12)
    assert media_type == "image/png"


def test_a_long_job_reports_progress(server):
    body = """
        const client = new scorewire.Client(), arrays = synthetic.retrieval(100000, 400000);
        await client.retrieval(arrays, {}, ({ total }) => process.stdout.write(`${total}`, () => process.exit()));"""
    assert evaluate(body, SCOREWIRE_SERVER=server.address) == 100_000


def test_a_refusal_during_an_upload_is_thrown(server):
    body = """
        const stream = await new scorewire.Client().trackingStream({ protocol: "nonesuch" });
        const { predicted, truth } = synthetic.tracking(1000, 5);
        try {
          for (let batch = 0; batch < 1000; batch++) await stream.update("ball", predicted, truth);
          await stream.finish();
        } catch (error) {
          return error.message;
        }"""
    message = evaluate(body, SCOREWIRE_SERVER=server.address)
    assert "INVALID_ARGUMENT" in message and "nonesuch" in message


@pytest.mark.parametrize("job", [(10, 1000), ("tracking", 1000), ("tracking", 100, 1)])
def test_the_timer_prints_one_figure(server, job):
    assert 0 < json.loads(node("time.js", server.address, *job).stdout)["seconds"] < 30
