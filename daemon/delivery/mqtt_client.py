"""A client for the site's broker, with its certificates and its password."""

from __future__ import annotations

import socket
import ssl
from urllib.parse import urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from depthwatch.daemon.site import PORTS, MqttSection
from depthwatch.daemon.tls import load_identity
from depthwatch.daemon.user_files import read_text
from depthwatch.pipeline.errors import InputError

KEEPALIVE_S = 20


def make_client(settings: MqttSection, name: str = "", modern: bool = False) -> Client:
    """It opens no connection. One with a `name` never reconnects, or it could take the name from its successor."""
    protocol = MQTTProtocolVersion.MQTTv5 if modern else MQTTProtocolVersion.MQTTv311
    client = Client(CallbackAPIVersion.VERSION2, name, protocol=protocol, reconnect_on_failure=not name)
    if urlsplit(settings.url).scheme == "mqtts":
        client.tls_set_context(_tls(settings))
    if settings.username:
        password = read_text(settings.password_file).rstrip("\n") if settings.password_file else None
        client.username_pw_set(settings.username, password)
    client.on_socket_open = lambda _c, _d, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[attr-defined]
    client.reconnect_delay_set(1, 5)
    return client


def connect(client: Client, settings: MqttSection) -> None:
    """In a thread of its own."""
    url = urlsplit(settings.url)
    client.connect_async(url.hostname or "", url.port or PORTS[url.scheme], KEEPALIVE_S)
    client.loop_start()


def _tls(settings: MqttSection) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise InputError(f"{settings.ca_file}: expected PEM certificates ({error.strerror})") from None
    if settings.cert_file:
        load_identity(context, settings.cert_file, settings.key_file)
    return context
