"""A signed-in person's requests to a running portal, and the pages that they can reach by its links."""

import html
import http.client
import re
import statistics
import time
from collections import deque
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.urls import resolve

from tests.servers import Portal

REQUESTS = 40
#: The parameters whose values decide what kind of thing a page shows.
SHOWING = ("endpoint", "topic")
SIGN_IN = (
    "from django.test import Client; c = Client(); c.force_login(User.objects.get(email=%r));"
    "print(c.cookies['portal_session'].value)"
)


class Visitor:
    def __init__(self, portal: Portal, email: str) -> None:
        self.session = portal.run("shell", "-c", SIGN_IN % email).split()[-1]
        token = portal.run("add_token", email).split()[-1]
        self.headers = {"Cookie": f"portal_session={self.session}", "Authorization": f"Bearer {token}"}
        self.port = portal.port

    def times(self, path: str, count: int) -> tuple[list[float], bytes]:
        """Over one connection. There are no times if the answer is not 200."""
        connection, seconds = http.client.HTTPConnection("127.0.0.1", self.port), []
        for _ in range(count):
            start = time.perf_counter()
            connection.request("GET", path, headers=self.headers)
            reply = connection.getresponse()
            body = reply.read()
            assert reply.status < 500, f"{path}: {reply.status}"
            seconds += [time.perf_counter() - start] * (reply.status == 200)
        connection.close()
        return seconds, body

    def p95(self, path: str) -> float:
        return statistics.quantiles(self.times(path, REQUESTS + 3)[0][3:], n=20, method="inclusive")[-1]

    def crawl(self, root: str, within: str) -> dict[str, str]:
        """The pages whose paths match `within`: one of each kind, by its name."""
        pages, waiting = {kind_of(root): root}, deque([root])
        while waiting:
            page = waiting.popleft()
            for link in re.findall(r'<a [^>]*href="([/?][^"#]*)', self.times(page, 1)[1].decode()):
                path = urljoin(page, html.unescape(link))
                is_file = re.search(r"(\.\w+|/file/)$", urlsplit(path).path)
                if re.match(within, path) and not is_file and kind_of(path) not in pages:
                    pages[kind_of(path)] = path
                    waiting.append(path)
        return pages


def kind_of(path: str) -> str:
    """The same for the same page of two studies."""
    parts = urlsplit(path)
    match = resolve(parts.path)
    route = re.sub(r"<\w+:(\w+)>", lambda part: match.kwargs["name"] if part[1] == "name" else "N", match.route)
    query = [name + f"={value}" * (name in SHOWING) for name, value in parse_qsl(parts.query) if name != "next"]
    return f"/{route.removeprefix('studies/N/')}?{'&'.join(sorted(query))}".rstrip("?")
