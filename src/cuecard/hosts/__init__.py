"""The programs that run agents. A module or package here that makes a `Host` adds one, and nothing else names it."""

import pkgutil
import re
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module

from cuecard.errors import CuecardError
from cuecard.hosts.host import Agent, Host


@cache
def every() -> dict[str, Host]:
    return {host.name: host for module in _modules() for host in _hosts_in(module)}


def agents() -> dict[str, Agent]:
    """The hosts that have hooks, by name."""
    return {name: host for name, host in every().items() if isinstance(host, Agent)}


@cache
def variables() -> frozenset[str]:
    """The variables that move the hosts' folders, or change what they load."""
    return frozenset(name for agent in agents().values() for name in agent.variables)


def is_agents_shell(environ: Mapping[str, str], at_terminal: bool) -> bool:
    names = [name for name, value in environ.items() if value]
    return any(agent.is_agents_shell(names, at_terminal) for agent in agents().values())


def default() -> Host:
    return next(host for host in every().values() if host.is_default)


@cache
def named(name: str) -> Agent:
    """The agent whose module has this name, with `_` for `-`. Only that module is imported."""
    module = name.replace("-", "_")
    for host in _hosts_in(module) if module in _modules() else ():
        if isinstance(host, Agent) and host.name == name:
            return host
    raise CuecardError(f"There is no host {name}. Use one of: {', '.join(agents())}.")


def sender(name: str, data: bytes, variables: Mapping[str, str]) -> Agent | None:
    """The agent that sent a payload to the hook that is registered for `name`. None if its own hook answers it."""
    registered = named(name)
    if registered.own_payload is not None and re.match(registered.own_payload, data):
        return registered
    senders = [agent for agent in agents().values() if _holds(agent.is_sender, data, variables)]
    if not senders or registered in senders:
        return registered
    return None if _holds(senders[0].runs_own_hooks, data, variables) else senders[0]


def _holds(test: Callable[[bytes, Mapping[str, str]], bool], data: bytes, variables: Mapping[str, str]) -> bool:
    """False for a payload or settings that cannot be read: a second answer costs less than a guard left unchecked."""
    try:
        return test(data, variables)
    except (CuecardError, OSError, ValueError):
        return False


def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def _hosts_in(module: str) -> list[Host]:
    return [each for each in vars(import_module(f"{__name__}.{module}")).values() if isinstance(each, Host)]
