"""The tabs above a study's pages, and the links above every page. Each app adds its own in `ready()`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.urls import reverse

from apps.accounts.models import User
from apps.studies.access import Access


@dataclass(frozen=True, order=True)
class Tab:
    order: int
    label: str
    url_name: str
    shown: Callable[[Access], bool] = field(default=lambda access: True, compare=False)

    @property
    def is_topic(self) -> bool:
        """Tabs from 80 on are about the study's records rather than a topic, and sit apart."""
        return self.order < 80


@dataclass(frozen=True, order=True)
class Link:
    order: int
    label: str
    url_name: str
    shown: Callable[[User], bool] = field(default=lambda user: user.organization_id is not None, compare=False)
    #: In the user's menu, rather than in the bar.
    in_menu: bool = False


_tabs: set[Tab] = set()
_links: set[Link] = set()
register, register_link = _tabs.add, _links.add


def site_links(user: User) -> list[Link]:
    return [link for link in sorted(_links) if link.shown(user)]


def links(access: Access, path: str) -> list[tuple[Tab, str, bool]]:
    """Each tab with its URL, and whether `path` lies under it."""
    urls = {tab: reverse(tab.url_name, args=[access.study.pk]) for tab in sorted(_tabs) if tab.shown(access)}
    here = max((url for url in urls.values() if path.startswith(url)), key=len, default="")
    return [(tab, url, url == here) for tab, url in urls.items()]
