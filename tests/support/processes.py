"""The command line and servers as real processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request

import grpc
import psutil

import scorewire
from scorewire.v1 import evaluation_pb2_grpc

COMMAND = [sys.executable, "-m", "scorewire"]
ADMIN_TOKEN = "token-for-tests"


def environment(**settings):
    return {**os.environ, **{name: str(value) for name, value in settings.items()}}


def run(*arguments, check=True, cwd=None, **settings):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=environment(**settings),
        cwd=cwd,
        timeout=120,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def run_json(*arguments, **settings):
    return json.loads(run(*arguments, "--json", **settings).stdout)


def refusal(*arguments, **settings):
    """The one line with which the command refuses bad input."""
    done = run(*arguments, check=False, **settings)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


class Server:
    def __init__(self, *arguments, listen="127.0.0.1:0", token=None, command=COMMAND, **popen):
        self._arguments, self.address, self.token = [*map(str, arguments)], listen, token
        self._command, self._popen = command, popen
        self._log = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115
        self.start()

    def start(self):
        """Also after a stop, on the same port."""
        self.process = subprocess.Popen(
            [*self._command, "serve", "--listen", self.address, "--metrics", "127.0.0.1:0", *self._arguments],
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=environment(SCOREWIRE_ADMIN_TOKEN=self.token or ""),
            **self._popen,
        )
        with self.process.stdout:
            line = self.process.stdout.readline()
        assert line.startswith("scorewire is serving on "), self.log()
        self.address = line.split()[-1]

    def connect(self, **settings):
        return scorewire.connect(self.address, **{"token": self.token, **settings})

    def channel(self, *options):
        """With a connection of its own."""
        own = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        return grpc.insecure_channel(self.address, [*own, *options])

    def stub(self):
        return evaluation_pb2_grpc.EvaluationServiceStub(self.channel())

    def log(self):
        with open(self._log.name) as file:
            return file.read()

    def events(self):
        return [json.loads(line) for line in self.log().splitlines()]

    @property
    def http_address(self):
        """Of a server that was started with --http."""
        return [event["address"] for event in self.events() if event.get("message") == "http"][-1]

    def metrics(self):
        port = [event["port"] for event in self.events() if event.get("message") == "metrics"][-1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/metrics") as page:
            lines = page.read().decode().splitlines()
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}

    def is_idle(self):
        metrics = self.metrics()
        return not (metrics["scorewire_open_calls"] or metrics["scorewire_reserved_bytes"])

    def resident_mib(self):
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._log.close()
