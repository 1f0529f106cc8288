"""Runs a command beside BuildGrid and three buildbox workers on loopback. Needs root.

One worker builds; the others are labelled as having an sm_80 and an sm_90 GPU, but have none.
"""

import argparse
import contextlib
import os
import shlex
import shutil
import signal
import socket
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import conda
import debs
import harness
import store
import venvs
from harness import require

GRID_PORT = 50051
DATABASE_PORT = 55432
ADDRESS = f"grpc://127.0.0.1:{GRID_PORT}"

# Each worker runs its actions as a user of its own, so a test can tell which worker it is on. That
# also lets buildbox-casd stage inputs by hard link, which it does only for a user other than its own.
WORKER_USERS = {"none": 60000, "sm_80": 60080, "sm_90": 60090}
NOBODY = 65534


def fetch() -> None:
    """Gets all that `running` would need the network for."""
    venvs.venv("buildgrid")
    conda.files("postgresql")
    debs.root("buildbox")


def as_user(user: int) -> dict[str, Any]:
    return {"user": user, "group": user, "extra_groups": []}


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    def __init__(self, state: Path, processes: contextlib.ExitStack) -> None:
        self.state = state
        self.processes = processes

    def jobs_run(self, gpu: str) -> int:
        return len((self.state / f"worker-{gpu}/jobs").read_text())

    def offer(self, *folders: Path) -> None:
        """Links the folders' files into the grid's storage, which takes 10 ms over each that is uploaded.

        An action gets such a file only by declaring an input with its digest, as if Bazel had sent it.
        """
        for folder in folders:
            for file in filter(Path.is_file, folder.rglob("*")):
                digest = store.sha256(file)
                link = self.state / "storage/cas/objects" / digest[:2] / digest[2:]
                link.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileExistsError):
                    link.symlink_to(file)

    def start(self, name: str, is_ready: Callable[[], bool], *command: str | Path, **options: Any) -> None:
        log = self.state / f"{name}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                command, stdout=file, stderr=file, cwd=self.state, start_new_session=True, **options
            )
        self.processes.callback(stop, process)
        deadline = time.monotonic() + 120
        while not is_ready():
            require(process.poll() is None and time.monotonic() < deadline, f"{name} did not start:\n{log.read_text()}")
            time.sleep(0.2)

    def folder(self, name: str, owner: int) -> Path:
        (self.state / name).mkdir()
        os.chown(self.state / name, owner, owner)
        return self.state / name

    def start_database(self) -> str:
        prefix = self.state / "postgresql"
        conda.install("postgresql", prefix)
        data = self.folder("database", NOBODY)
        user = as_user(NOBODY)
        initdb = ["--no-sync", "--auth=trust", "--username=postgres", "--no-locale", "--encoding=UTF8"]
        store.run(prefix / "bin/initdb", *initdb, data, cwd=data, stdout=subprocess.DEVNULL, **user)
        settings = [f"--port={DATABASE_PORT}", "--listen_addresses=127.0.0.1", "--unix_socket_directories="]

        def is_ready() -> bool:
            probe: list[str | Path] = [
                prefix / "bin/pg_isready",
                "--quiet",
                "--host=127.0.0.1",
                f"--port={DATABASE_PORT}",
            ]
            return subprocess.run(probe, check=False).returncode == 0

        self.start("postgres", is_ready, prefix / "bin/postgres", "-D", data, "--fsync=off", *settings, **user)
        return f"postgresql+psycopg2://postgres@127.0.0.1:{DATABASE_PORT}/postgres"

    def start_grid(self, database: str) -> None:
        venv = venvs.venv("buildgrid")
        template = string.Template((harness.ROOT / "ci/remote/buildgrid.yml").read_text())
        config = self.state / "buildgrid.yml"
        config.write_text(template.substitute(database=database, storage=self.state / "storage"))
        with (self.state / "migrate.log").open("w") as log:
            store.run(venv / "bin/bgd", "migrate", "apply", database, stdout=log, stderr=log)
        self.start("buildgrid", lambda: is_listening(GRID_PORT), venv / "bin/bgd", "server", "start", config)

    def start_workers(self) -> None:
        # The cache is in root's home, which the workers' users cannot enter.
        root = shutil.copytree(debs.root("buildbox"), self.state / "buildbox", symlinks=True)
        libraries = root / "usr/lib/x86_64-linux-gnu"

        def buildbox(tool: str) -> list[str]:
            # These programs are from a newer Debian, so they run on its C library.
            loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
            return [*map(str, loader), f"{root}/usr/bin/buildbox-{tool}"]

        grid = f"http://127.0.0.1:{GRID_PORT}"
        casd = self.state / "casd.sock"
        options = [f"--cas-remote={grid}", f"--bind=unix:{casd}", "--unix-socket-mode=0777"]
        # The grid never drops a file, so casd need not ask it again before each action.
        options.append("--findmissingblobs-cache-ttl=3600")
        self.start("casd", casd.exists, *buildbox("casd"), *options, self.state / "casd", umask=0)

        for gpu, user in WORKER_USERS.items():
            home = self.folder(f"worker-{gpu}", user)
            (home / "jobs").touch()
            shutil.chown(home / "jobs", user)
            count_job = f"printf . >>{shlex.quote(str(home / 'jobs'))}"
            runner = home / "runner"
            runner.write_text(
                "#!/bin/sh\n"
                f'case "$*" in *--validate-parameters*) ;; *--action=*) {count_job} ;; esac\n'
                f'exec {shlex.join(buildbox("run-hosttools"))} --staging-mode=copy-or-link "$@"\n'
            )
            runner.chmod(0o755)
            self.start(
                f"worker-{gpu}",
                lambda: True,
                *buildbox("worker"),
                f"--bots-remote={grid}",
                f"--cas-remote=unix:{casd}",
                f"--buildbox-run={runner}",
                f"--concurrent-jobs={2 * (os.cpu_count() or 1) if gpu == 'none' else 1}",
                "--platform",
                f"gpu-arch={gpu}",
                f"worker-{gpu}",
                env={"PATH": os.defpath},
                umask=0,
                **as_user(user),
            )


def stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(3)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def running() -> Iterator[Cluster]:
    require(os.geteuid() == 0, "the cluster runs its parts as several users, so it needs root")
    require(not is_listening(GRID_PORT) and not is_listening(DATABASE_PORT), "the cluster's ports are in use")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with tempfile.TemporaryDirectory(prefix="cukiln-cluster-") as state, contextlib.ExitStack() as processes:
        os.chmod(state, 0o755)
        cluster = Cluster(Path(state), processes)
        cluster.start_grid(cluster.start_database())
        cluster.start_workers()
        yield cluster


def run_beside() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a shell by default")
    command = parser.parse_args().command or ["bash"]
    with running():
        store.progress(f"pass Bazel --config=remote --remote_executor={ADDRESS}")
        sys.exit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    harness.main(run_beside)
