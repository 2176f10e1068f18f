"""The hosts that researchers' own connections may call. The setting `OWN_MODEL_HOSTS` lists them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

DEFAULT_PORTS = {"https": 443, "http": 80}
# Stricter than any URL parser, so that the HTTP client cannot read another host from the same address.
ADDRESS = re.compile(
    r"(https?)://([a-z0-9._-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?(/.*)?", re.ASCII | re.IGNORECASE
)


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        port = "" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{self.host}{port}"


def origin_of(url: str) -> Origin | None:
    if not (match := ADDRESS.fullmatch(url)):
        return None
    scheme = match[1].lower()
    port = int(match[3] or DEFAULT_PORTS[scheme])
    return Origin(scheme, match[2].lower(), port) if 0 < port < 2**16 else None


def read_hosts(entries: Iterable[str]) -> list[Origin]:
    origins = []
    for entry in filter(None, map(str.strip, entries)):
        url = (entry if "://" in entry else f"https://{entry}").rstrip("/")
        if url.count("/") > 2 or not (origin := origin_of(url)):
            raise ImproperlyConfigured(
                "LLARS_OWN_MODEL_HOSTS must list hosts without paths or wildcards, "
                "such as api.example.org,llm.example.org:8443,http://ollama:11434."
            )
        origins.append(origin)
    return list(dict.fromkeys(origins))


def listed_hosts() -> list[Origin]:
    return read_hosts(getattr(settings, "OWN_MODEL_HOSTS", ()))


def is_listed(url: str) -> bool:
    return origin_of(url) in listed_hosts()
