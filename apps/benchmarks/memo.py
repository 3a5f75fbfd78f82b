"""Keeps what was read from many studies, and reads again only those that have changed. It is never stale."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any, Generic, TypeVar

from django.db.models import OuterRef, QuerySet, Subquery, Sum

from apps.metrics.models import Run
from apps.records.garbage import no_collection
from apps.studies.models import Study

Part = TypeVar("Part")
Whole = TypeVar("Whole")
#: Above this many changed studies, reading all of them is as quick as naming each.
FEW_CHANGED = 200
_DESCRIBED = ("code", "phase", "therapeutic_area", "indication", "is_open", "version")


class Recent:
    """The most recently used values of one process."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, Lock()
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, default: Any = None) -> Any:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key, default)

    def put(self, key: Hashable, value: Any) -> None:
        with self._lock:
            self._kept[key] = value
            self._kept.move_to_end(key)
            if len(self._kept) > self._size:
                self._kept.popitem(last=False)


@dataclass(frozen=True)
class _Kept(Generic[Part, Whole]):
    stamps: Mapping[int, Hashable]
    parts: Mapping[int, Part]
    whole: Whole | None


@no_collection()
def kept_current(
    recent: Recent,
    key: Hashable,
    studies: QuerySet[Study],
    read: Callable[[QuerySet[Study]], Mapping[int, Part]],
    combine: Callable[[Mapping[int, Part], Whole | None], Whole],
    **also: Any,
) -> Whole:
    """`combine` gets a part for each study, by id, and its own last outcome. Parts depend on `also` too."""
    old: _Kept[Part, Whole] = recent.get(key, _Kept({}, {}, None))
    stamps = _stamps(studies, also)
    if old.whole is not None and stamps == old.stamps:
        return old.whole
    changed = [pk for pk, stamp in stamps.items() if old.stamps.get(pk) != stamp]
    some = studies.filter(pk__in=changed) if len(changed) <= FEW_CHANGED else studies
    fresh, after = read(some), _stamps(some, also)
    unchanged = stamps.keys() - changed
    parts = {pk: fresh[pk] if pk in fresh else old.parts[pk] for pk in stamps if pk in fresh or pk in unchanged}
    whole = combine(parts, old.whole)
    # A part that was read across a change, such as an unblinding, isn't described by either stamp.
    stamps = {pk: stamps[pk] if pk not in fresh or after.get(pk) == stamps[pk] else None for pk in parts}
    recent.put(key, _Kept(stamps, parts, whole))
    return whole


def _stamps(studies: QuerySet[Study], also: Mapping[str, Any]) -> dict[int, Hashable]:
    # A new run has a higher id than the one that it replaces, so the sum rises in whichever order runs commit.
    runs = Run.objects.filter(study=OuterRef("pk"), is_current=True).values("study").annotate(sum=Sum("id"))
    described = studies.order_by().annotate(runs=Subquery(runs.values("sum")), **also)
    return {row[0]: row for row in described.values_list("id", *_DESCRIBED, "runs", *also)}
