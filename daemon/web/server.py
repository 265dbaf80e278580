"""The page's process. It yields the processor to the analysis, and asks the daemon for nothing while nobody looks."""

from __future__ import annotations

import asyncio
import os
from pathlib import Path

import uvicorn

from depthwatch.daemon.children import Channel, serve
from depthwatch.daemon.web.connections import Impatient, Listener
from depthwatch.daemon.web.guard import HEADERS, Guard
from depthwatch.daemon.web.link import Link
from depthwatch.daemon.web.routes import make_app
from depthwatch.daemon.web.settings import WebSection

BEAT_S, NICENESS = 3.0, 15


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, supervisor: Channel, link: Link) -> None:
        super().__init__(config)
        self._supervisor, self._link = supervisor, link

    async def main_loop(self) -> None:
        """In place of one that wakes ten times a second."""
        asyncio.get_running_loop().add_reader(self._supervisor.fileno(), self._link.hear)
        while not self.should_exit:
            self._supervisor.send("alive")
            await asyncio.sleep(BEAT_S)


def main(supervisor: Channel) -> None:
    setup = supervisor.receive()
    settings, link = WebSection(**setup["settings"]), Link(supervisor)
    supervisor.never_wait()
    config = uvicorn.Config(
        Guard(make_app(link, settings, Path(setup["site_file"])), settings),
        loop="asyncio",
        http=Impatient,
        ws="websockets-sansio",
        ws_max_size=1024,
        ws_per_message_deflate=False,
        lifespan="off",
        log_level="critical",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        headers=HEADERS,
    )
    config.load()
    config.ssl = settings.tls()
    os.nice(NICENESS)
    Server(config, supervisor, link).run([Listener(setup["descriptors"][0])])


if __name__ == "__main__":
    serve(main)
