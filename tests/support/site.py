"""A server with its HTTP port, and a plain client of that."""

import json
import urllib.error
import urllib.request
from typing import NamedTuple

from support.processes import Server

ODD = '<img src=x onerror="alert(1)">/../数据 & $x$'


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class Site(Server):
    def __init__(self, *arguments, **settings):
        super().__init__("--http", "127.0.0.1:0", *arguments, **settings)
        self.url = f"http://{self.http_address}"

    def fetch(self, path, body=None, token="", **headers):
        """It follows no redirect. The token is by default the administrator's, and None sends none."""
        token = self.token if token == "" else token
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        request = urllib.request.Request(
            self.url + path, body, headers | ({"Authorization": f"Bearer {token}"} if token else {})
        )
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.HTTPHandler())
        with opener.open(request, timeout=60) as response:
            return Answer(response.status, response.headers, response.read())

    def call(self, method, request, **options):
        body = request if isinstance(request, bytes) else json.dumps(request).encode()
        return self.fetch(f"/scorewire.v1.{method}", body, **{"Content_Type": "application/json", **options})
