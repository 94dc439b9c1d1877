"""A key, a header and a book go where the model's settings say, and nowhere else."""

import pytest

from summarization.llm.client import connect
from summarization.llm.endpoint import Endpoint
from summarization.providers import look_up, try_connection
from tests.builders import endpoint_of, make_book
from tests.model_server import ModelServer, Raw
from tests.summarization.running import summarize

pytestmark = [pytest.mark.django_db, pytest.mark.once, pytest.mark.parametrize("kind", ["openai", "anthropic"])]
PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"]
SECRETS = [
    *("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_WORKSPACE_ID"),
]


@pytest.fixture
def other(tokenizer, monkeypatch):
    """A second server, which every variable points to."""
    with ModelServer(tokenizer.count) as server:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in [*PROXIES, "ANTHROPIC_BASE_URL", "OTEL_EXPORTER_OTLP_ENDPOINT"]:
            monkeypatch.setenv(name, server.url.removesuffix("/v1"))
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        for name in SECRETS:
            monkeypatch.setenv(name, "elsewhere")
        for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
            monkeypatch.setenv(name, "X-Gateway: elsewhere\nAuthorization: Bearer elsewhere\nX-Api-Key: elsewhere")
        yield server


@pytest.mark.parametrize("batch_api", [False, True])
def test_the_environment_diverts_nothing_and_adds_nothing(model, other, kind, batch_api, monkeypatch):
    monkeypatch.setenv("LOCAL_API_KEY", "for-this-server")
    model.batches.results_host = other.url
    endpoint = look_up(endpoint_of(model, kind, context_window=None, key_variable="LOCAL_API_KEY"))
    try_connection(endpoint)
    assert summarize(endpoint, [make_book(paragraphs=1)], batch_api=batch_api).status == "done"
    assert other.requests == []
    assert "elsewhere" not in str(model.requests)
    assert all("for-this-server" in str(headers) for _method, _path, headers in model.requests)


def test_a_model_without_a_base_url_is_the_providers_own(other, kind):
    assert connect(Endpoint(kind, "m"), 1).api.base_url.host == f"api.{kind}.com"


def test_custom_headers_reach_the_address_that_they_were_set_for(other, kind):
    summarize(endpoint_of(other, kind), [make_book(paragraphs=1)])
    assert other.seen[0].headers["x-gateway"] == "elsewhere"


def test_a_proxy_still_serves_a_remote_address(other, kind):
    run = summarize(Endpoint(kind, "m", "http://models.invalid/v1", context_window=8192), [make_book(paragraphs=1)])
    assert (run.status, other.requests[0][1].startswith("http://models.invalid/v1/")) == ("done", True)


def test_a_redirect_to_another_address_is_not_followed(model, other, kind):
    model.script = [Raw(307, "", {"Location": f"{other.url}/messages"})]
    run = summarize(endpoint_of(model, kind), [make_book(paragraphs=1)])
    assert (run.status, "Nothing was sent there" in run.message, other.requests) == ("stopped", True, [])
