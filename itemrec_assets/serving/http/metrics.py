"""Prometheus metrics. Labels hold routes and statuses, never anything that a caller wrote."""

import time
from collections.abc import Iterator
from datetime import datetime

from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from itemrec_assets.serving.recommender import Recommender

BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5)


class ModelFacts(Collector):
    def __init__(self, recommender: Recommender) -> None:
        self._recommender = recommender

    def collect(self) -> Iterator[Metric]:
        model = self._recommender.model()
        created = datetime.fromisoformat(model.manifest["created"]).timestamp()
        yield InfoMetricFamily("itemrec_model", "The version served", {"version": model.version})
        yield GaugeMetricFamily("itemrec_model_created_seconds", "When it was written", created)
        tracks = int(model.available.sum())
        yield GaugeMetricFamily("itemrec_tracks", "Tracks, less withdrawn", tracks)


def new_registry(recommender: Recommender) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(ModelFacts(recommender))
    ProcessCollector(registry=registry)
    return registry


class Timer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "itemrec_request_seconds",
            "Time to answer",
            ["route", "status"],
            buckets=BUCKETS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._seconds.labels(route, status).observe(time.perf_counter() - start)
