"""`jaxcrimes run` on a job that is still going, is killed, or has several processes."""

import json
import signal
import socket
import sys
import time

import pytest
from support import eventually

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It has no such signals.")

# The key is found at once, and the recompilation only when the run is summed up.
TWO_CRIMES = """\
import os, signal, sys, time
import jax, jax.numpy as jnp
key = jax.random.key(0)
noise = jax.random.normal(key) + jax.random.gumbel(key)
for size in range(12):
    jax.jit(lambda x: x + 1)(1.0)
"""
BOTH = ["key-reuse", "recompilation"]
ENDLESS_CALL = """
def endless(x):
    return jax.lax.while_loop(lambda x: x < 2, jnp.sin, x)
endless = jax.jit(endless).lower(0.5).compile()
print("ready", flush=True)
endless(0.5).block_until_ready()
"""
WORDS = "run", "--deep", "--report", "report.json", "job.py"


def report_of(terminal):
    report = json.loads((terminal.folder / "report.json").read_text())
    return report["status"], [finding["crime"] for finding in report["findings"]]


def started(terminal, ending):
    (terminal.folder / "job.py").write_text(TWO_CRIMES + ending)
    process = terminal.start(*WORDS)
    assert process.stdout.readline() == "ready\n"
    time.sleep(0.5)  # For it to get into its last call.
    return process


def test_a_finding_is_shown_and_saved_while_the_program_runs(terminal):
    process = started(terminal, "print('ready', flush=True); time.sleep(300)")
    process.kill()
    assert "job.py:4" in process.communicate()[1]
    status, crimes = report_of(terminal)
    assert (status, crimes[0]) == ("running", "key-reuse")


def test_the_report_is_valid_before_jax_is_imported(terminal):
    (terminal.folder / "job.py").write_text("import os; os.kill(os.getpid(), 9)")
    terminal.run(*WORDS, status=-9)
    assert report_of(terminal) == ("running", [])


def test_a_report_on_standard_output_is_written_once(terminal):
    (terminal.folder / "job.py").write_text("print('mine')")
    printed, report = terminal.run("run", "--report", "/dev/stdout", "job.py").stdout.split("\n", 1)
    assert (printed, json.loads(report)["status"]) == ("mine", "ended")


def test_sigterm_in_a_compiled_call_completes_the_report(terminal):
    process = started(terminal, ENDLESS_CALL)
    process.terminate()
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGTERM
    assert errors.count("job.py:4\n") == errors.count("job.py:6\n") == 1
    assert report_of(terminal) == ("terminated", BOTH)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("handler", "status", "ending"),
    [
        ("signal.SIG_DFL", -15, "terminated"),
        ("lambda *_: sys.exit(3)", 3, "ended"),
        ("lambda *_: os._exit(4)", 4, "terminated"),
        (
            "lambda n, _: (signal.signal(n, signal.SIG_DFL), os.kill(os.getpid(), n))",
            -15,
            "terminated",
        ),
        ("lambda n, _: signal.signal(n, signal.SIG_DFL)", 5, "ended"),
    ],
    ids=["default", "exits", "exits at once", "passes it on", "goes on"],
)
def test_the_programs_handler_decides_how_it_ends(handler, status, ending, terminal):
    (terminal.folder / "job.py").write_text(
        f"{TWO_CRIMES}assert signal.getsignal(15) is signal.SIG_DFL\n"
        f"assert signal.signal(15, {handler}) is signal.SIG_DFL\n"
        "os.kill(os.getpid(), 15)\ntime.sleep(0.2)\nsys.exit(5)\n"
    )
    terminal.run(*WORDS, status=status)
    assert report_of(terminal) == (ending, BOTH)


@pytest.mark.thorough
def test_a_handler_that_never_gets_its_turn_leaves_a_complete_report(terminal):
    process = started(terminal, "signal.signal(15, lambda *_: None)" + ENDLESS_CALL)
    process.terminate()
    eventually(lambda: report_of(terminal) == ("terminated", BOTH))
    assert process.poll() is None
    process.kill()
    process.communicate()


@pytest.mark.thorough
def test_ending_a_forked_worker_does_not_end_the_program(terminal):
    (terminal.folder / "job.py").write_text("""
import multiprocessing, time, jax
for _ in range(10):
    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=(60,))
    worker.start(), worker.terminate(), worker.join()
    assert worker.exitcode == -15
""")
    terminal.run(*WORDS)
    assert report_of(terminal) == ("ended", [])


TWO_PROCESSES = """\
import sys
import jax, jax.numpy as jnp, numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
number = int(sys.argv[1])
jax.distributed.initialize(sys.argv[2], 2, number, coordinator_bind_address=sys.argv[2])
mesh = Mesh(np.array(jax.devices()), ("rows",))
def spread(data):
    return jax.make_array_from_process_local_data(NamedSharding(mesh, P("rows")), data)
x, rows = spread(np.ones((4, 3), np.float32)), spread(np.arange(4, dtype=np.int32))
w = jax.device_put(np.ones(3, np.float32), NamedSharding(mesh, P()))
def loss(w, x, key):
    return jnp.mean((x @ w - x[:, 0] + jax.random.normal(key, (8,))) ** 2)
@jax.jit
def step(w, x, rows, key):
    return w - 0.1 * jax.grad(loss)(w, x[rows * 2], key)
for key in jax.random.split(jax.random.key(0), 3):
    w = step(w, x, rows, np.asarray(jax.random.key_data(key)))
gradient = jax.grad(lambda w: jnp.sqrt(x @ w * 0 + 1).sum())(w)
add_up = lambda x: jax.lax.psum(x, "rows")
total = jax.shard_map(add_up, mesh=mesh, in_specs=P("rows"), out_specs=P())
print(total(x).sum(), (rows * 3 + 1).sum(), x[1:3].sum(), gradient, jnp.isnan(x).any())
print(multihost_utils.process_allgather(x.astype(jnp.int8), tiled=True).sum())
seed = jax.random.key(number + 1)
if number == 0:
    print(jnp.ones(2)[2])
else:
    print(jax.random.normal(seed) + jax.random.gumbel(seed))
"""


@pytest.mark.thorough
def test_two_processes_share_a_report_and_each_finding_names_its_own(terminal):
    (terminal.folder / "job.py").write_text(TWO_PROCESSES)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    processes = [terminal.start(*WORDS, n, address, JAX_PLATFORMS="cpu") for n in range(2)]
    for number, process in enumerate(processes):
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == 0, errors
        assert f"  in process {number}\n" in errors
        assert "span processes" in " ".join(errors.split())
    report = json.loads((terminal.folder / "report.json").read_text())
    assert [(each["process"], each["crime"]) for each in report["findings"]] == [
        (0, "out-of-bounds"),
        (1, "key-reuse"),
    ]
    assert (report["status"], report["failed_rules"]) == ("ended", [])
    assert all(part["coverage"]["across_processes"] for part in report["processes"])
