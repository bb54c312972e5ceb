import json
import socket
import subprocess
import sys
from pathlib import Path


def test_two_processes_get_the_same_verdict_and_stay_in_step():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, Path(__file__).with_name("two_processes.py")]
    ranks = [subprocess.Popen([*command, r, str(port)], stdout=subprocess.PIPE) for r in "01"]
    try:
        first, second = (json.loads(r.communicate(timeout=180)[0].splitlines()[-1]) for r in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert "another process" in first.pop("stopped")
    assert second.pop("stopped").startswith("too small")
    assert first == second
    assert first["whole"].startswith("level [ 1.  2.  3. -4.]")
    for name in ("vmap", "outer vmap"):
        assert first[name].startswith("level -4.0") and first[name].endswith("batch index 3")
    assert first["shards"].endswith("shard 1, iteration 1")
    assert [first[name] for name in ("good", "capacity", "total", "runs")] == [True, 9, 2, 2]
