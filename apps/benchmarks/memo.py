"""Keeps what was derived from many studies, until any of them changes. It is never stale, and never shared on disk."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from django.db.models import Count, QuerySet, Sum

from apps.metrics.models import Run
from apps.studies.models import Study

T = TypeVar("T")


class Memo:
    """The most recently used values of one process."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, Lock()
        self._kept: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()

    def get(self, key: Hashable, build: Callable[[], T], stamp: Callable[[], Hashable] = lambda: None) -> T:
        now = stamp()
        with self._lock:
            if key in self._kept and self._kept[key][0] == now:
                self._kept.move_to_end(key)
                return self._kept[key][1]
        value = build()
        # Built across a change, such as an unblinding, it would be filed under a stamp that doesn't describe it.
        if stamp() == now:
            with self._lock:
                self._kept[key] = now, value
                if len(self._kept) > self._size:
                    self._kept.popitem(last=False)
        return value


def stamp_of(studies: QuerySet[Study]) -> Hashable:
    """Changes whenever one of the studies joins or leaves them, or its details, data or results change."""
    described = ("id", "code", "phase", "therapeutic_area", "indication", "is_open", "version")
    # A new run has a higher id than the one that it replaces, so the sum rises in whichever order runs commit.
    runs = Run.objects.filter(study__in=studies.values("id"), is_current=True).aggregate(Sum("id"), Count("id"))
    return hash(tuple(studies.order_by("id").values_list(*described))), *runs.values()
