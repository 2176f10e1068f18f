import pytest
from django.core.exceptions import ImproperlyConfigured

from copilot.own.hosts import is_listed, read_hosts


def test_only_the_listed_scheme_host_and_port_match(settings):
    """Compares texts only. Nothing is called."""
    settings.OWN_MODEL_HOSTS = ["API.kit.example", " llm.example:8443/", "http://lab:11434", "[::1]:9", ""]
    allowed = [
        "https://api.kit.example/v1",
        "HTTPS://Api.Kit.Example:443",
        "https://llm.example:8443/a/v1",
        "http://lab:11434/v1",
        "https://[::1]:9/v1",
    ]
    refused = [
        "http://api.kit.example/v1",
        "http://api.kit.example:443/v1",
        "https://api.kit.example:8443/v1",
        "https://llm.example/v1",
        "https://lab:11434/v1",
        "https://sub.api.kit.example/v1",
        "https://api.kit.example.other.example/v1",
        "https://api.kit.example./v1",
        "https://api.kit.example@other.example/v1",
        "https://other.example\\@api.kit.example/v1",
        "https://other.example/api.kit.example",
        "https://api.\u212ait.example/v1",
        "https://api.kit.example\n",
        "",
    ]
    assert [url for url in [*allowed, *refused] if is_listed(url)] == allowed
    del settings.OWN_MODEL_HOSTS
    assert not is_listed(allowed[0])


@pytest.mark.parametrize("entry", ["*.example", "a.example/v1", "ftp://a.example", "a.example:0", "a b"])
def test_a_setting_that_could_not_be_enforced_is_an_error(entry):
    with pytest.raises(ImproperlyConfigured, match="LLARS_OWN_MODEL_HOSTS"):
        read_hosts([entry])
