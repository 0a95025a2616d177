"""The programs that run agents. Each module or package here that has a `HOST` is one, and nothing else names it."""

import pkgutil
from functools import cache
from importlib import import_module

from cuecard.errors import CuecardError
from cuecard.hosts.host import Host


@cache
def named(name: str) -> Host:
    """Only that host's module is imported."""
    if name.replace("-", "_") in _modules() and (host := _host_in(name.replace("-", "_"))) and host.name == name:
        return host
    raise CuecardError(f"There is no host {name}. Use one of: {', '.join(every())}.")


@cache
def every() -> dict[str, Host]:
    return {host.name: host for host in map(_host_in, _modules()) if host}


def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def _host_in(module: str) -> Host | None:
    return getattr(import_module(f"{__name__}.{module}"), "HOST", None)
