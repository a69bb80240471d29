"""/metrics and the probes. They share the operator's event loop, so a hung loop fails them too."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, ProcessCollector, generate_latest
from prometheus_client.registry import Collector

from ..settings import Settings
from .watchdog import Watchdog


async def serve(collector: Collector, watchdog: Watchdog, settings: Settings) -> web.AppRunner:
    registry = CollectorRegistry()
    registry.register(collector)
    ProcessCollector(registry=registry)
    text, namespace = "1 while the operator reaches the API server.", (settings.own_account or ("",))[0]
    readiness = Gauge("fairautoml_operator_ready", text, ["operator_namespace"], registry=registry).labels(namespace)
    readiness.set_function(lambda: watchdog.reaches_the_api and not watchdog.dead_watches)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def alive(_: web.Request) -> web.Response:
        if watchdog.dead_watches:
            raise web.HTTPServiceUnavailable(text=f"dead watches: {', '.join(sorted(watchdog.dead_watches))}")
        return web.Response(text="ok")

    async def ready(request: web.Request) -> web.Response:
        if not watchdog.reaches_the_api:
            raise web.HTTPServiceUnavailable(text="the API server does not answer")
        return await alive(request)

    application = web.Application()
    application.add_routes([web.get("/metrics", metrics), web.get("/healthz", alive), web.get("/readyz", ready)])
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, settings.metrics_host or None, settings.metrics_port).start()
    return runner
