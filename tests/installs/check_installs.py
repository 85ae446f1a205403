"""Each way to install, in a new environment outside the checkout. Run by `make test-installs`."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.processes import environment
from support.samples import WORKED, WORKED_MAP, save
from support.site import Site

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.timeout(900)  # downloads may be slow


class Venv:
    def __init__(self, folder, python=sys.executable):
        self.folder = folder
        subprocess.run([python, "-m", "venv", folder / "venv"], check=True)

    def run(self, program, *arguments, status=0, **settings):
        variables = environment(**settings)
        variables.pop("PYTHONPATH", None)
        command = [self.folder / "venv/bin" / program, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, env=variables)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def install(self, *requirements):
        self.run("pip", "install", "--no-compile", *requirements)

    def versions(self):
        listed = json.loads(self.run("pip", "list", "--format", "json").stdout)
        return {each["name"].lower().replace("_", "-"): each["version"] for each in listed}

    def retrieval(self, *options, **settings):
        return self.run("scorewire", "retrieval", *save(self.folder, WORKED), *options, **settings)

    def worked_map(self, **settings):
        return json.loads(self.retrieval("--json", **settings).stdout)["map"]


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)  # pytest would keep gigabytes


def newest_python():
    """The client needs no h5py, and so installs on a Python that is newer than the full install's."""
    command = ["python3.15", "-c", "import sys; print(sys.executable)"]
    # A pyenv shim runs only a version that is selected.
    return subprocess.check_output(command, text=True, env={**os.environ, "PYENV_VERSION": "3.15"}).strip()


def lowest_versions(folder, *extras):
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    declared = [*project["dependencies"], *(each for name in extras for each in project["optional-dependencies"][name])]
    return [each.replace(">=", "==") for each in declared]


def assert_demo_runs(venv):
    output = venv.run("scorewire", "demo").stdout
    assert "64 bits" in output and "steady" in output
    for plot in ("retrieval/pr_by_rank.png", "tracking/success.png", "sequence/overlap_by_frame.png"):
        assert (venv.folder / "demo" / plot).read_bytes().startswith(b"\x89PNG")


def assert_is_client_only(venv, server):
    message = venv.retrieval(status=2).stderr
    assert "SCOREWIRE_SERVER" in message and "`pip install .`" in message and message.count("\n") == 1
    assert venv.worked_map(SCOREWIRE_SERVER=server.address) == pytest.approx(WORKED_MAP)


def assert_library_works(venv, server):
    used = venv.run("python", Path(__file__).with_name("use_client.py"), SCOREWIRE_SERVER=server.address)
    figures = json.loads(used.stdout)
    assert figures.pop("child_statuses") == [0] * 20
    maps = dict.fromkeys(("after_fork", "unpickled"), WORKED_MAP)
    assert figures == pytest.approx({**maps, "running_overlap": 1, "final_overlap": 0.75})
    assert (venv.folder / "plots/success.png").read_bytes().startswith(b"\x89PNG")


def test_a_wheel_runs_the_demo(folder):
    venv = Venv(folder)
    venv.run("pip", "wheel", "--no-deps", ROOT)
    venv.install(*folder.glob("scorewire-*.whl"))
    assert_demo_runs(venv)


def test_a_git_url_scores_and_serves_pages(folder):
    venv = Venv(folder)
    venv.install(f"git+{ROOT.as_uri()}")
    assert venv.worked_map() == pytest.approx(WORKED_MAP)
    with Site(command=[folder / "venv/bin/scorewire"], cwd=folder) as site:  # its templates are no Python files
        assert (site.fetch("/").status, site.fetch("/style.css").status) == (200, 200)


@pytest.mark.parametrize("age", ["oldest", "newest"])
def test_the_client_alone_works_with_a_server(age, folder, server):
    venv = Venv(folder, sys.executable if age == "oldest" else newest_python())
    venv.install(ROOT / "client", *lowest_versions(ROOT / "client") * (age == "oldest"))
    incidental = {"pip", "typing-extensions"}  # the last is grpcio's
    assert set(venv.versions()) - incidental == {"scorewire", "grpcio", "protobuf", "numpy", "click"}

    assert_is_client_only(venv, server)
    assert f"{WORKED_MAP:.4f}" in venv.retrieval(SCOREWIRE_SERVER=server.address).stdout
    (folder / "truth.txt").write_text("10,10,20,20\n12,10,20,20\n")
    (folder / "ours.txt").write_text("10,10,20,20\n12,10,10,20\n")
    files = ("--truth", "truth.txt", "--results", "ours.txt")
    assert "0.75" in venv.run("scorewire", "tracking", *files, SCOREWIRE_SERVER=server.address).stdout

    assert_library_works(venv, server)


def test_the_lowest_declared_versions_work(folder):
    """Runs the tests that are marked `lowest`, with every dependency at the release that pyproject.toml names."""
    venv = Venv(folder)
    venv.install(ROOT, "pytest", "pytest-timeout", "pytest-xdist", "pandas", *lowest_versions(ROOT, "dask"))
    options = ["-n", "auto", "-m", "lowest", "-p", "no:cacheprovider", "--rootdir", ROOT]
    assert " passed" in venv.run("python", "-m", "pytest", *options, ROOT / "tests").stdout
    assert_demo_runs(venv)


def test_each_install_replaces_the_other(folder, server):
    venv = Venv(folder)
    venv.install(ROOT / "client")
    venv.install(ROOT)
    assert venv.worked_map() == pytest.approx(WORKED_MAP)
    venv.install(ROOT / "client")
    assert_is_client_only(venv, server)
