"""Typed messaging on NATS."""

from brain_shared.bus.connection import Bus, open_bus
from brain_shared.bus.endpoints import Handler, handle, serving
from brain_shared.bus.workers import working

__all__ = ["Bus", "Handler", "handle", "open_bus", "serving", "working"]
