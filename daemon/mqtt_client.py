"""A client for the site's broker, with its certificates and its password."""

from __future__ import annotations

import ssl
from urllib.parse import urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from depthwatch.daemon.site import PORTS, MqttSection
from depthwatch.daemon.user_files import read_text
from depthwatch.pipeline.errors import InputError

KEEPALIVE_S = 20


def make_client(settings: MqttSection) -> Client:
    client = Client(CallbackAPIVersion.VERSION2)
    if urlsplit(settings.url).scheme == "mqtts":
        try:
            client.tls_set_context(ssl.create_default_context(cafile=settings.ca_file))
        except OSError as error:
            raise InputError(f"{settings.ca_file}: expected PEM certificates ({error.strerror})") from None
    if settings.username:
        password = read_text(settings.password_file).rstrip("\n") if settings.password_file else None
        client.username_pw_set(settings.username, password)
    client.reconnect_delay_set(1, 10)
    return client


def connect(client: Client, settings: MqttSection) -> None:
    """In a thread of its own, which keeps trying."""
    url = urlsplit(settings.url)
    client.connect_async(url.hostname or "", url.port or PORTS[url.scheme], KEEPALIVE_S)
    client.loop_start()
