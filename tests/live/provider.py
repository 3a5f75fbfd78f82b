"""A small OpenID Connect provider on loopback, which vouches for whoever its `claims` name."""

import base64
import hashlib
import json
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, SECRET = "portal", "test-secret"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        if url.path == "/authorize":
            server.asked = dict(parse_qsl(url.query))
            self.send_response(302)
            self.send_header(
                "Location",
                f"{server.asked['redirect_uri']}?{urlencode({'code': 'granted', 'state': server.asked['state']})}",
            )
            self.end_headers()
            return
        endpoints = {f"{name}_endpoint": f"{server.url}/{name}" for name in ("token", "userinfo")}
        discovery = {
            "issuer": server.url,
            "authorization_endpoint": f"{server.url}/authorize",
            "jwks_uri": f"{server.url}/keys",
        }
        key = jwt.algorithms.RSAAlgorithm.to_jwk(server.key.public_key(), as_dict=True)
        documents = {"/userinfo": server.claims, "/keys": {"keys": [{**key, "kid": "1", "alg": "RS256"}]}}
        self.answer(documents.get(url.path, discovery | endpoints))

    def do_POST(self):
        form, server = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())), self.server
        challenge = (
            base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        )
        if (form["code"], form["client_secret"], challenge) != ("granted", SECRET, server.asked["code_challenge"]):
            self.send_error(400)
            return
        claims = {
            "iss": server.url,
            "aud": CLIENT_ID,
            "iat": int(time.time()),
            "exp": int(time.time()) + 60,
            "jti": uuid.uuid4().hex,
        }
        claims |= {"nonce": server.asked["nonce"]} if "nonce" in server.asked else {}
        token = jwt.encode(claims | server.claims, server.key, "RS256", {"kid": "1"})
        self.answer({"access_token": "opaque", "token_type": "Bearer", "id_token": token})

    def answer(self, document):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *args):
        pass


@contextmanager
def provider(**claims):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.claims = f"http://127.0.0.1:{server.server_port}", claims
        server.key = rsa.generate_private_key(65537, 2048)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
