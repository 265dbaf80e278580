"""Loads the certificate with which the box proves who it is."""

from __future__ import annotations

import ssl
from pathlib import Path

from depthwatch.pipeline.errors import InputError


def load_identity(context: ssl.SSLContext, cert_file: Path, key_file: Path | None) -> None:
    try:
        context.load_cert_chain(cert_file, key_file, password="")  # never a prompt
    except OSError as error:
        files = " and ".join(str(file) for file in (cert_file, key_file) if file)
        raise InputError(
            f"{files}: expected a PEM certificate and its key, with no passphrase ({error.strerror})"
        ) from None
