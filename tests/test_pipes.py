"""`fire` as one process among others: live pipes, closed pipes, signals and terminals."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from conftest import COMMAND, NETWORKS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes under /proc")

XOR = NETWORKS / "xor.yaml"
PATIENCE = 60


@contextmanager
def firing(*arguments, endless=False):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [*COMMAND, "fire", XOR, *arguments]
    with subprocess.Popen(command, bufsize=0, start_new_session=True, **pipes) as process:

        def feed():
            with suppress(OSError, ValueError):
                while True:
                    process.stdin.write(b"0 1\n" * 50_000)

        if endless:
            threading.Thread(target=feed, daemon=True).start()
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def next_line(process):
    assert select.select([process.stdout], [], [], PATIENCE)[0]
    return process.stdout.readline()


def living(process):
    """The processes of its group that have not ended."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, group = path.read_text().rpartition(")")[2].split()[:3]
            if int(group) == process.pid and state != "Z":
                found.append(int(path.parent.name))
    return found


def workers(process):
    for _ in range(1000):
        if len(found := set(living(process)) - {process.pid}) == 2:
            return sorted(found)
        process.stdout.read(1 << 20)
    raise AssertionError("no workers started")


def drain(process):
    for _ in range(10_000):
        if not process.stdout.read(1 << 20):
            return
    raise AssertionError("the output does not end")


def assert_none_left(process):
    for _ in range(PATIENCE * 20):
        if not living(process):
            return
        time.sleep(0.05)
    raise AssertionError("a process is left")


@pytest.mark.parametrize("header", [b"", b"x2,x1\n"])
def test_a_line_that_arrives_alone_is_answered(header):
    with firing() as process:
        process.stdin.write(header)
        for row, answer in [(b"0,1\n", b"  1.000000\n"), (b"1,1\n", b"  0.000000\n")]:
            process.stdin.write(row)
            assert next_line(process) == answer


def test_a_line_that_arrives_alone_after_a_flood_is_answered():
    with firing("--jobs", "2") as process:
        threading.Thread(target=process.stdin.write, args=[b"0 1\n" * 500_000]).start()
        remaining = 11 * 500_000
        while remaining:
            remaining -= len(process.stdout.read(remaining))
        process.stdin.write(b"1 1\n")
        assert next_line(process) == b"  0.000000\n"


@pytest.mark.parametrize("format", ["plain", "table"])
def test_a_closed_pipe_ends_it_quietly(format):
    with firing("--jobs", "2", "--format", format, endless=True) as process:
        workers(process)
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (141, b"")
        assert_none_left(process)


def test_ctrl_c_is_status_130():
    with firing("--jobs", "2", endless=True) as process:
        workers(process)
        os.killpg(process.pid, signal.SIGINT)
        drain(process)
        assert (process.wait(PATIENCE), process.stderr.read().strip()) == (130, b"")
        assert_none_left(process)


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_worker_is_an_error(victim):
    with firing("--jobs", "2", endless=True) as process:
        os.kill(workers(process)[victim], signal.SIGKILL)
        drain(process)
        assert process.wait(PATIENCE) == 2
        assert b"a worker process died" in process.stderr.read()
        assert_none_left(process)


def test_workers_do_not_outlive_a_killed_parent():
    with firing("--jobs", "2", endless=True) as process:
        workers(process)
        process.kill()
        assert_none_left(process)


def test_without_fork_the_answers_are_the_same():
    script = "import os; del os.fork; from nncalc.__main__ import main; main()"
    command = [sys.executable, "-c", script, "fire", XOR, "--jobs", "4"]
    out = subprocess.check_output(command, input=b"0 1\n1 1\n" * 200_000)
    is_right = out == b"  1.000000\n  0.000000\n" * 200_000
    assert is_right


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*COMMAND, "fire", XOR, "0", "1"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"No space left" in done.stderr


def test_a_terminal_gets_a_table_and_is_not_read():
    ours, theirs = os.openpty()
    command = [*COMMAND, "fire", NETWORKS / "neuron.yaml"]
    subprocess.run(command, stdin=theirs, stdout=theirs, check=True, timeout=PATIENCE)
    assert b"activation" in os.read(ours, 10_000)


def test_a_pipe_loads_nothing_that_draws():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "fire", XOR, "0", "1"]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "numpy" in imports
    assert not any(library in imports for library in ("rich", "matplotlib", "onnx"))
