"""A real Gitea on a loopback port, and a developer's clone of the example shop on it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from tests.support.project import Project
from tests.support.tools import tool

OWNER, PASSWORD = "acme", "only-on-this-loopback-port"
REPO = f"{OWNER}/shop"
KEEPER = "keeper"  # the user who owns the amendments
_SERVER_USER = 65534  # Gitea refuses to run as root
_CONFIG = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
console.STDERR = true
"""
# As a build does, it leaves a source file in the test job that the gate's checkout lacks.
_GENERATING_CONFTEST = """
    from pathlib import Path

    Path(__file__).parent.joinpath("src/shop/_version.py").write_text("VERSION = '1.0'\\n")
"""
_BACKORDER = "            quantity = min(quantity, self.stock)\n"
_BACKORDER_TEST = '''

def test_a_backorder_takes_what_there_is():
    """LAW-stock-non-negative: the rest is not taken from the stock."""
    tea = Product("tea", stock=5)
    tea.reserve(6, backorder=True)
    assert tea.stock == 0
'''


def eventually(ask, what):
    """The first answer that is not empty."""
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if answer := ask():
                return answer
        time.sleep(0.2)
    raise AssertionError(f"timed out waiting for {what}")


class Gitea:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.git_url = f"http://{OWNER}:{PASSWORD}@127.0.0.1:{port}/{REPO}.git"
        self.session = requests.Session()
        self.session.trust_env = False

    def make_public(self):
        self.api(f"/repos/{REPO}", "PATCH", private=False)

    def api(self, path, verb="POST", **body):
        """Without a body, a GET. A path that does not start with `/` is the repository's."""
        path = path if path.startswith("/") else f"/repos/{REPO}/{path}"
        reply = self.session.request(
            verb if body else "GET",
            f"{self.url}/api/v1{path}",
            json=body or None,
            auth=(OWNER, PASSWORD),
            timeout=60,
        )
        assert reply.ok, reply.text
        return reply.json() if reply.content else None


@contextmanager
def gitea_server():
    """With one empty private repository, to which its owner and KEEPER may write."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        # The server's user may not be able to reach the program where it is installed.
        program = shutil.copy(tool("gitea"), folder)
        variables = {"PATH": os.defpath, "HOME": folder, "USER": "gitea"}
        options = {"cwd": folder, "env": variables, "stdout": subprocess.DEVNULL}
        config = Path(folder, "app.ini")
        config.write_text(_CONFIG.format(port=port))
        if not os.geteuid():
            options |= {"user": _SERVER_USER, "group": _SERVER_USER, "extra_groups": []}
            for path in (folder, config):
                os.chown(path, _SERVER_USER, _SERVER_USER)
        gitea = [program, "--work-path", folder, "--config", config]
        user = [f"--username={OWNER}", f"--password={PASSWORD}", "--email=acme@example.com"]
        subprocess.run([*gitea, "migrate"], check=True, **options)
        subprocess.run([*gitea, "admin", "user", "create", "--admin", *user], check=True, **options)
        with subprocess.Popen([*gitea, "web"], **options) as process:
            try:
                server = Gitea(port)
                eventually(lambda: server.api("/version"), "Gitea to start")
                server.api("/user/repos", name="shop", private=True, default_branch="main")
                keeper = {"username": KEEPER, "password": PASSWORD, "email": "keeper@example.com"}
                server.api("/admin/users", **keeper, must_change_password=False)
                server.api(f"collaborators/{KEEPER}", "PUT", permission="write")
                yield server
            finally:
                process.kill()


class Shop(Project):
    """A developer's clone of the example shop, which is pushed to Gitea."""

    def __init__(self, root, gitea):
        super().__init__(root)
        self._gitea = gitea
        self.copy("examples/shop")
        self.write(".gitignore", "reports/\n.coverage\n__pycache__/\n")
        self.write("conftest.py", _GENERATING_CONFTEST)
        self.write(".gitea/CODEOWNERS", f"\\.amendments/.* @{KEEPER}\n")
        self.commit("Start")
        assert self.cli("init").status == 0

    def push(self, message, branch="main"):
        commit = self.commit(message)
        self.git("push", "-q", self._gitea.git_url, f"HEAD:refs/heads/{branch}")
        return commit

    def propose(self, title):
        """Open pull request 1."""
        commit = self.push(title, "topic")
        eventually(lambda: len(self._gitea.api("branches")) == 2, "the branch")
        self._gitea.api("pulls", title=title, head="topic", base="main")
        return commit

    def add_backorders(self):
        """A branch of an S0 law's code that no test takes."""
        file, check = "src/shop/stock.py", "        if quantity > self.stock:\n"
        self.edit(file, "quantity: int)", "quantity: int, backorder: bool = False)")
        self.edit(file, check, f"        if backorder:\n{_BACKORDER}{check}")

    def test_backorders(self):
        file = "tests/unit/test_stock.py"
        self.write(file, (self.read(file) + _BACKORDER_TEST).encode())

    def drop_the_oversell_guard(self):
        """Remove the refusal of an S0 law, and make its test agree. Coverage stays at 100%."""
        self.edit("src/shop/stock.py", "            raise OutOfStock(self.name)\n", "")
        tests = "tests/unit/test_stock.py"
        self.edit(
            tests, "with pytest.raises(OutOfStock):\n        tea.reserve(6)", "tea.reserve(6)"
        )
        self.edit(tests, "== (5, before + 1)", "== (-1, before + 1)")
        self.edit(tests, "OutOfStock, Product", "Product")

    def amend(self, base):
        reason = "The warehouse now takes backorders"
        ran = self.cli("amend", "--base", base, "--reason", reason, "--format", "json")
        assert ran.status == 0, ran.err
        return ran.json["written"]

    def allow_empty_orders(self):
        """Loosen the law's other guard, and make its test agree."""
        self.edit("src/shop/stock.py", "quantity < 1", "quantity < 0")
        self.edit("tests/unit/test_stock.py", "reserve(0)", "reserve(-1)")
