"""A real PostgreSQL of the tests' own, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.site import eventually, free_port

PASSWORD = "the-database-password"
_OWNER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


class PostgreSQL:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._port = programs, folder, free_port()
        (folder / "password").write_text(PASSWORD)
        self._run("initdb", "--username=reelkin", "--pwfile=password", "--auth=password", "--no-sync", "-EUTF8")

    def start(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            return
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    @contextmanager
    def pooled(self, url):
        """The URL of the same database behind PgBouncer, which gives each transaction another backend."""
        if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
            pytest.skip("PgBouncer is not installed")
        port = free_port()
        (self._folder / "users").write_text(f'"reelkin" "{PASSWORD}"\n')
        (self._folder / "pooler.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self._port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([program, "--quiet", "pooler.ini"], cwd=self._folder, user=_OWNER) as pooler:
            try:
                eventually(lambda: _listens(port))
                yield url.replace(f":{self._port}/", f":{port}/")
            finally:
                pooler.kill()

    def _url(self, database):
        return f"postgresql://reelkin:{PASSWORD}@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        result = subprocess.run(command, cwd=self._folder, user=_OWNER, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


@contextmanager
def running_postgresql():
    programs = _find_programs()
    with tempfile.TemporaryDirectory() as folder:
        if _OWNER:
            shutil.chown(folder, _OWNER)
        server = PostgreSQL(programs, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _find_programs():
    folders = [Path(found).resolve().parent] if (found := shutil.which("initdb")) else []
    if shutil.which("pg_config"):
        folders.append(Path(subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True).stdout.strip()))
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    for folder in folders:
        if (folder / "initdb").exists():
            return folder
    pytest.skip("PostgreSQL's server is not installed")
