"""A real MariaDB of the tests' own, on loopback."""

import getpass
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.site import free_port

PASSWORD = "p@ss%2Fwörd"
_CERTIFY = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=another-name -keyout key.pem -out cert.pem"


@contextmanager
def running_mariadb(folder, *, tls=False):
    """The URL of an empty database, and a function that runs SQL in it. With `tls` it takes no other connection."""
    if not (server := shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("MariaDB's server is not installed")
    port, common = free_port(), ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
    subprocess.run(["mariadb-install-db", *common, "--skip-test-db"], check=True, capture_output=True)
    (folder / "setup.sql").write_text(
        "SET NAMES utf8mb4;\nCREATE DATABASE site;\n"
        f"GRANT ALL ON site.* TO reader@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
    )
    options = [f"--port={port}", "--bind-address=127.0.0.1", "--socket=socket", "--default-time-zone=+09:00"]
    if tls:
        subprocess.run(_CERTIFY.split(), cwd=folder, check=True, capture_output=True)
        options += [f"--ssl-cert={folder}/cert.pem", f"--ssl-key={folder}/key.pem", "--require-secure-transport"]

    def execute(sql):
        login = ["--host=127.0.0.1", f"--port={port}", "--user=reader", f"--password={PASSWORD}"]
        subprocess.run(
            ["mariadb", "--no-defaults", *login, "--default-character-set=utf8mb4", "site"],
            input=sql.encode(),
            check=True,
        )

    command = [server, *common, *options, f"--init-file={folder}/setup.sql"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("ready for connections" in line for line in process.stderr)
            yield f"mysql://reader:{PASSWORD.replace('%', '%25')}@127.0.0.1:{port}/site", execute
        finally:
            process.kill()
