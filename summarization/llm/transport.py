"""Where a call goes, and with which headers. The SDKs and httpx would take both from the environment."""

import ipaddress
import os
from typing import Any, NamedTuple

import httpx2

from summarization.llm.messages import RunStopped
from summarization.text.translation import gettext as _

_NEEDED_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-version",
    "connection",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
}
_ACCOUNT_HEADERS = {"openai-organization", "openai-project"}


class Route(NamedTuple):
    """How an SDK reaches a model."""

    url: str
    providers_url: str
    url_variable: str  # names the address that the environment's custom headers are meant for
    key_header: tuple[str, str]

    def http_client(self, sdk: Any) -> httpx2.AsyncClient:
        hooks = {"request": [self._check]}
        if _is_loopback(httpx2.URL(self.url).host):
            # No proxy. The environment's certificates still hold.
            return sdk.DefaultAsyncHttpxClient(event_hooks=hooks, trust_env=False, verify=httpx2.create_ssl_context())
        return sdk.DefaultAsyncHttpxClient(event_hooks=hooks)

    async def _check(self, request: httpx2.Request) -> None:
        """It sees every request, those that follow a redirect too."""
        if not _same_origin(request.url, self.url):
            message = _(
                "The server redirects to another address, {address}. Nothing was sent there. Check the base URL."
            )
            raise RunStopped(message.format(address=request.url.copy_with(query=None)))
        if _same_origin(request.url, os.environ.get(self.url_variable) or self.providers_url):
            return
        kept = _NEEDED_HEADERS | _ACCOUNT_HEADERS if self.url == self.providers_url else _NEEDED_HEADERS
        for name in set(request.headers) - kept:
            del request.headers[name]
        name, key = self.key_header
        request.headers.update({name: key, "user-agent": "plothole"})


def _same_origin(url: httpx2.URL, address: str) -> bool:
    other = httpx2.URL(address)
    return (url.scheme, url.host, url.port) == (other.scheme, other.host, other.port)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
