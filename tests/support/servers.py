"""Starts real servers on loopback. `make test-live` installs them and puts them on PATH."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

from tests.support.clients import free_port

GITEA_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[actions]
ENABLED = false
"""


def program(name):
    if not (path := shutil.which(name)):
        raise RuntimeError(f"{name} is not on PATH; `make test-live` installs it")
    return path


@contextmanager
def started(command, is_ready, seconds=90, **options):
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **options,
        )
        try:
            deadline = time.monotonic() + seconds
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    output.seek(0)
                    raise RuntimeError(
                        f"{command[0]} did not start: {output.read()[-3000:].decode()}"
                    )
                time.sleep(0.05)
            yield process
        finally:
            process.kill()
            process.wait()


def answers(url, **options):
    def probe():
        try:
            return httpx2.get(url, trust_env=False, **options).is_success
        except (httpx2.TransportError, OSError):
            return False

    return probe


@contextmanager
def gitea():
    """Gives the root URL and an administrator's token."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        port = free_port()
        Path(folder, "app.ini").write_text(GITEA_SETTINGS.format(port=port), encoding="utf-8")
        binary, options = program("gitea"), {"cwd": folder, "env": os.environ | {"HOME": folder}}
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            # Gitea refuses to run as root, and another user may not reach root's folders.
            binary = shutil.copy(binary, folder)
            options["env"] |= {"USER": "nobody", "PATH": os.defpath}
            options["user"] = "nobody"
            for path in (folder, f"{folder}/app.ini"):
                shutil.chown(path, "nobody")
        command = [binary, "-w", folder, "-c", f"{folder}/app.ini"]

        def run(line):
            return subprocess.check_output([*command, *line.split()], text=True, **options)

        run("migrate")
        run(
            "admin user create --admin --username tester --random-password "
            "--email tester@example.com --must-change-password=false"
        )
        token = run("admin user generate-access-token -u tester --scopes all --raw").split()[-1]
        url = f"http://127.0.0.1:{port}"
        with started([*command, "web"], answers(f"{url}/api/healthz"), **options):
            yield url, token
