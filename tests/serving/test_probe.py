"""The health port, for probes that know no certificate."""

import subprocess
import sys

import pytest

import scorewire
from support.processes import Server, environment, free_port, run


def test_the_probe_follows_a_server_with_tls(tmp_path):
    address = f"127.0.0.1:{free_port()}"

    def probe():
        command = [sys.executable, "-m", "scorewire_server.serving.probe"]
        return subprocess.run(command, env=environment(SCOREWIRE_HEALTH=address), capture_output=True).returncode

    token = run("init", "--data-dir", tmp_path, "--host", "scores.example").stdout.strip()
    assert probe() == 1
    with Server("--data-dir", tmp_path, "--health", address) as server:
        assert probe() == 0
        with pytest.raises(scorewire.ScorewireError, match="not found"):  # the port has nothing but health
            scorewire.connect(address, token=token).info()
        assert server.stop() == 0 and probe() == 1
