"""Every page that a CRO's editor or a blinded sponsor can reach by links, and the API's lists."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from bench.measure import heading, line, span, timed, times
from bench.memory import peak_megabytes
from bench.trials import EDITOR, VIEWER
from bench.visitor import Visitor
from tests.browsers import CHARTS_DRAWN, chromium
from tests.servers import Portal

EMPTY_PAGE = "/api/docs/"
STUDY_CALLS = (
    *("results/?metric=kappa", "results/?endpoint=size", "reads/", "exams/", "volumes/", "batches/", "imports/"),
    *("endpoints/", "reader-tables/", "trial-plan/", "cuts/", "trail/"),
)
PORTAL_CALLS = ("studies/", "findings/", "benchmarks/")
#: The pages with the most points.
DRAWN = ("agreement/?endpoint=size", "exam-quality/", "volumetry/")

#: A page as one visitor gets it for the small, the usual and the ten-times study.
Page = tuple[Visitor, Sequence[str]]


def of_studies(visitor: Visitor, studies: Sequence[int]) -> Iterator[tuple[str, Page]]:
    """Each page, with the part of the study that it belongs to."""
    found = [visitor.crawl(f"/studies/{study}/", f"/studies/{study}/") for study in studies]
    for kind, path in found[1].items():
        paths = [
            own.get(kind, path.replace(str(studies[1]), str(study))) for own, study in zip(found, studies, strict=True)
        ]
        if all(visitor.times(path, 1)[0] for path in paths):
            yield f"`/{kind.split('/')[1]}`", (visitor, paths)
    for call in STUDY_CALLS:
        paths = [f"/api/v1/studies/{study}/{call}" for study in studies]
        if visitor.times(paths[1], 1)[0]:
            yield "API", (visitor, paths)


def median(page: Page, size: int) -> float:
    return statistics.median(page[0].times(page[1][size], 5)[0])


def table(database: str, portal: Portal, studies: Sequence[int]) -> Iterator[str]:
    visitors = Visitor(portal, EDITOR), Visitor(portal, VIEWER)
    parts: dict[str, list[Page]] = defaultdict(list)
    for part, page in (found for visitor in visitors for found in of_studies(visitor, studies)):
        parts[part].append(page)
    empty = statistics.median(visitors[0].p95(EMPTY_PAGE) for _ in range(5))
    columns = ("Pages", "Small", "Usual", "Ten times", "To an empty page", "Most growth", "Peak memory")
    yield heading(f"Pages and calls, {database} (an empty page takes {span(empty)})", "Part", *columns)
    for part, pages in sorted(parts.items()):
        peak_megabytes()
        screened = [(median(page, 1), median(page, 2), page) for page in pages]
        visitor, paths = max(screened, key=lambda found: found[0])[2]
        slowest = [visitor.p95(path) for path in paths]
        visitor, paths = max(screened, key=lambda found: found[1] / found[0])[2]
        growth = visitor.p95(paths[2]) / visitor.p95(paths[1])
        ratios = times(slowest[1] / empty, 10), times(growth, 1.5)
        yield line(part, len(pages), *map(span, slowest), *ratios, f"{peak_megabytes():,.0f} MB")
    across = [
        (visitor, [path])
        for visitor in visitors
        for path in (
            *visitor.crawl("/", r"/(?!studies/\d|accounts/)").values(),
            *(f"/api/v1/{c}" for c in PORTAL_CALLS),
        )
    ]
    visitor, [path] = max(across, key=partial(median, size=0))
    seconds = visitor.p95(path)
    yield line(
        "Across studies",
        len(across),
        "",
        span(seconds),
        "",
        times(seconds / empty, 10),
        "",
        f"{peak_megabytes():,.0f} MB",
    )
    for path in DRAWN:
        drawn = drawing(visitors[0], [f"/studies/{study}/{path}" for study in studies])
        yield line(f"`/{path}`, drawn in Chromium", 1, *map(span, drawn), "", times(drawn[2] / drawn[1], 1.5), "")


def drawing(visitor: Visitor, paths: Sequence[str]) -> list[float]:
    """From the request to the page's last chart being drawn."""
    with chromium() as browser:
        page, url = browser.new_page(), f"http://127.0.0.1:{visitor.port}"
        page.context.add_cookies([{"name": "portal_session", "value": visitor.session, "url": url}])

        def draw(path: str) -> None:
            page.goto(url + path)
            page.wait_for_function(CHARTS_DRAWN)
            assert page.locator(".plot").count(), "The page has no charts"

        return [timed(partial(draw, path)) for path in paths]
