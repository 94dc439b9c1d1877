"""The set-up of docs/deploying.md, with its own nginx file: HTTPS in front of two servers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import requests

from tests.processes import free_port, is_listening, wait_until

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.mark.skipif(not NGINX, reason="nginx is not installed.")
def test_signing_in_and_writing_over_https(site, tmp_path):
    port, second_port = free_port(), free_port()
    address = f"https://localhost:{port}"
    site.environment |= {"PLOTHOLE_URL": address, "PLOTHOLE_TRUSTED_PROXY": "127.0.0.1"}
    servers = [site.serve("--no-worker"), site.serve("--no-worker", "--port", second_port)]

    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    files = "-keyout", "privkey.pem", "-out", "fullchain.pem"
    subprocess.run([*certificate.split(), *files], cwd=tmp_path, check=True, capture_output=True)
    config = (Path(__file__).parents[2] / "deploy" / "nginx.conf").read_text()
    for documented, here in {
        "server 127.0.0.1:8000;": f"server 127.0.0.1:{site.port}; server 127.0.0.1:{second_port};",
        "listen 80;": f"listen 127.0.0.1:{free_port()};",
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/letsencrypt/live/plothole.example.org": str(tmp_path),
    }.items():
        assert documented in config
        config = config.replace(documented, here)
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
    (tmp_path / "nginx.conf").write_text(f"{alone} http {{ access_log off; {folders} {config} }}")

    with (
        subprocess.Popen([NGINX, "-e", "stderr", "-c", tmp_path / "nginx.conf"], stderr=subprocess.PIPE) as nginx,
        requests.Session() as browser,
    ):
        try:
            wait_until(lambda: is_listening(port))
            browser.trust_env, browser.verify = False, str(tmp_path / "fullchain.pem")

            def submit(url, **fields):
                token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(url).text)[1]
                return browser.post(url, fields | {"csrfmiddlewaretoken": token}, headers={"Origin": address})

            home = submit(site.links[-1])
            assert (home.status_code, home.headers["Strict-Transport-Security"]) == (200, "max-age=31536000")
            assert all(cookie.secure for cookie in browser.cookies)
            assert f"{address}/join/" in submit(f"{address}/people/invite/", people="one", roles="annotator").text
            assert browser.get(f"{address}/health/").json() == {"status": "ok"}
            for server in servers:
                site.kill(server)
            assert browser.get(f"{address}/join/a-secret/").status_code == 502
        finally:
            nginx.terminate()
        assert b"a-secret" not in nginx.stderr.read()
