"""The site file's [web] section, and the secrets that it names."""

from __future__ import annotations

import ipaddress
import re
import ssl
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from depthwatch.daemon.sections import Secret, Section
from depthwatch.daemon.tls import load_identity
from depthwatch.daemon.user_files import read_text
from depthwatch.pipeline.errors import InputError


def _address(text: str) -> str:
    try:
        return str(ipaddress.ip_address("127.0.0.1" if text == "localhost" else text))
    except ValueError:
        raise ValueError(f'expected an IP address of this box, or "0.0.0.0" for all, got {text!r:.40}') from None


def _host(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,253}|\[[0-9A-Fa-f:]+\]", text):
        raise ValueError(f"expected a host name, without a scheme or a port, got {text!r:.40}")
    return text.lower().strip("[]")


class WebSection(Section):
    port: int = Field(default=8080, ge=0, le=65535)
    address: Annotated[str, AfterValidator(_address)] = "127.0.0.1"
    hosts: list[Annotated[str, AfterValidator(_host)]] = Field(default_factory=list, max_length=20)
    token_file: Secret | None = None
    cert_file: Secret | None = None
    key_file: Secret | None = None
    preview: bool = False

    @model_validator(mode="after")
    def _is_safe(self) -> WebSection:
        if not self.token_file and (self.hosts or not ipaddress.ip_address(self.address).is_loopback):
            raise ValueError("a page that others can reach needs a token_file; make one with `openssl rand -hex 16`")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        return self

    def token(self) -> str | None:
        token = read_text(self.token_file).strip() if self.token_file else None
        if token is not None and not re.fullmatch(r"[!-~]{16,200}", token):
            raise InputError(f"{self.token_file}: expected a token of 16 to 200 ASCII characters, without spaces")
        return token

    def tls(self) -> ssl.SSLContext | None:
        if not self.cert_file:
            return None
        load_identity(context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), self.cert_file, self.key_file)
        return context

    def url(self, port: int) -> str:
        host = f"[{self.address}]" if ":" in self.address else self.address
        return f"http{'s' * bool(self.cert_file)}://{host}:{port}/"
