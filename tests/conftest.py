import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.register_profile("long", deadline=None, database=None, max_examples=20_000)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
NETWORKS = ROOT / "networks"
COMMAND = [sys.executable, "-m", "nncalc"]


# A shell starts background jobs with Ctrl-C ignored, and the tested commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path):
    """Runs the real command in a scratch folder. Without `stdin` it reads the null device."""

    def run(*arguments, stdin=None, **options):
        if isinstance(stdin, str | bytes):
            options["input"] = stdin.encode() if isinstance(stdin, str) else stdin
        else:
            options["stdin"] = stdin or subprocess.DEVNULL
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            capture_output=True,
            cwd=tmp_path,
            timeout=120,
            **options,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert "Traceback" not in result.err, result.err
        return result

    return run


@pytest.fixture
def write(tmp_path):
    """Writes a file into the scratch folder and gives its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("NNCALC_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
