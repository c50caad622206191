"""Servers on loopback."""

import contextlib
import http.server
import re
import shlex
import shutil
import socket
import subprocess
import threading
import time


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port):
    for _ in range(600):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")


@contextlib.contextmanager
def nginx(folder):
    """Serves `folder / "www"`. Gives the http and the https URL; `folder / "cert"` signs that."""
    (folder / "www").mkdir()
    subprocess.run(
        shlex.split(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
            "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"
        ),
        cwd=folder,
        check=True,
        capture_output=True,
    )
    plain, secure = free_port(), free_port()
    temporary = "".join(
        f"{kind}_temp_path {folder};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "conf").write_text(f"""
        daemon off; master_process off; pid {folder}/pid; events {{}}
        http {{
            {temporary} access_log {folder}/log; root {folder}/www;
            server {{
                listen 127.0.0.1:{plain}; listen 127.0.0.1:{secure} ssl;
                ssl_certificate {folder}/cert; ssl_certificate_key {folder}/key;
                absolute_redirect off;
                location ~ ^/moved/(.*) {{ return 302 ../$1?signature=secret; }}
                location ~ ^/down/(.*) {{ return 302 http://127.0.0.1:{plain}/$1; }}
                location /loop {{ return 307 /loop; }}
            }}
        }}""")
    command = [shutil.which("nginx", path="/usr/sbin"), "-e", "stderr", "-c", folder / "conf"]
    with subprocess.Popen(command) as server:
        try:
            wait_for_port(plain)
            yield f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}"
        finally:
            server.terminate()


class Unreliable(http.server.ThreadingHTTPServer):
    """Serves `content` at every path. `faults` are for the next requests, one each."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.content, self.version, self.faults = b"", 1, []
        self.has_ranges, self.is_chunked, self.bytes_a_second = True, False, None
        self.tag, self.extra_headers, self.tells_size = "{}", {}, True
        self.requests, self.active, self.most_active = [], set(), 0
        self.is_over, self.may_append, self.has_appended = (threading.Event() for _ in range(3))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.is_over.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on responses that they no longer need."""


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def do_GET(self):
        server = self.server
        server.requests.append({**self.headers, "path": self.path, "time": time.time()})
        fault, amount = server.faults.pop(0) if server.faults else (None, None)
        if fault == "status":
            return self.answer(amount, Content_Length=0, **server.extra_headers)
        if fault == "redirect":
            return self.answer(302, Content_Length=0, Location=amount)
        if fault == "change":
            server.content, server.version = amount, server.version + 1
        body, size = server.content, len(server.content)
        headers = {"ETag": server.tag.format(server.version), **server.extra_headers}
        if server.tag.startswith("W/"):
            headers["Last_Modified"] = self.date_time_string(server.version)
        if server.has_ranges:
            first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"]).groups()
            body = body[int(first) : int(last or size) + 1]
            if not body:
                return self.answer(416, Content_Length=0, Content_Range=f"bytes */{size}")
            told = size if server.tells_size else "*"
            headers["Content_Range"] = f"bytes {first}-{int(first) + len(body) - 1}/{told}"
        headers |= (
            {"Transfer_Encoding": "chunked"} if server.is_chunked else {"Content_Length": len(body)}
        )
        self.answer(206 if server.has_ranges else 200, **headers)
        server.active.add(self)
        try:
            self.send(body[:amount] if fault in ("drop", "stall") else body)
        finally:
            server.active.remove(self)
        if fault == "append":
            server.may_append.wait(30)
            self.wfile.write(amount)
            server.has_appended.set()
        if fault == "stall":
            server.is_over.wait(30)
        self.close_connection = fault in ("drop", "stall")
        if server.is_chunked and not self.close_connection:
            self.wfile.write(b"0\r\n\r\n")

    def send(self, body, piece=50_000):
        for at in range(0, len(body), piece):
            part = body[at : at + piece]
            self.wfile.write(
                b"%x\r\n%s\r\n" % (len(part), part) if self.server.is_chunked else part
            )
            self.server.most_active = max(self.server.most_active, len(self.server.active))
            if self.server.bytes_a_second:
                time.sleep(piece / self.server.bytes_a_second)
