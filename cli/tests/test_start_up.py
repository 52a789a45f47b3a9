import subprocess
import sys


def loaded_by(code):
    script = f"import sys; {code}; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    return {name.partition(".")[0] for name in names}


def test_listing_the_commands_loads_no_service_and_no_large_library():
    loaded = loaded_by("from brain_cli.main import create_app; create_app()")
    services = {"brain_gateway", "brain_retriever", "brain_composer", "brain_steering"}
    assert not loaded & {*services, "httpx2", "mcp", "nats", "numpy", "openai", "sqlalchemy"}


def test_the_gateway_starts_without_the_mcp_sdk():
    loaded = loaded_by("import brain_gateway.service")
    assert "fastapi" in loaded
    assert not loaded & {"mcp", "httpx2", "openai"}
