"""Put values in for `{env:NAME}`, in one pass. A variable that may not be used is not even asked for."""

import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from cuecard.delivery.local import consent
from cuecard.delivery.local.options import Options
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.patterns import regex
from cuecard.system.phrases import path_from
from cuecard.system.project import Project

PLACEHOLDER = regex(rf"\{{env:({consent.NAME})\}}")

Variables = Mapping[str, str]  # the host's

_logger = logging.getLogger(__name__)
_NAMES_SHOWN = 12
_warned: set[str] = set()


@dataclass(frozen=True, slots=True)
class Source:
    """Where a text was written."""

    name: str
    tracked: bool  # by git, or not known to be the user's own


class Resolver:
    """Resolves texts for one event, and gathers what the user must be told."""

    def __init__(self, project: Project, options: Options, variables: Variables) -> None:
        self.project = project
        self.options = options
        self._variables = variables
        self._faults: dict[str, None] = {}
        self._missing: dict[Source, set[str]] = {}
        self._refused: dict[Source, set[str]] = {}

    def resolved(self, text: str, source: Source) -> str | None:
        """Fill in a text's placeholders, or return None if it is withheld. A name not allowed stays as written."""
        names = set(PLACEHOLDER.findall(text)) if self.options.interpolate else set()
        if not names:
            return text
        unasked = names - self._allowed
        refused = {name for name in unasked if source.tracked or consent.is_secret_name(name)}
        values = {name: self._variables[name] for name in names - refused if name in self._variables}
        refused |= {name for name in unasked if name in values and consent.is_secret_value(values[name])}
        missing = names - refused - values.keys()
        if refused:
            self._refused.setdefault(source, set()).update(refused)
        if missing and self.options.missing_env == "error":
            self._missing.setdefault(source, set()).update(missing)
            return None
        if self.options.missing_env == "warn":
            for name in sorted(missing):
                _warn_once(name, source.name)
        return PLACEHOLDER.sub(lambda m: m[0] if m[1] in refused else printable(values.get(m[1], "")), text)

    def report(self, fault: object) -> None:
        self._faults[str(fault)] = None

    def shown(self, path: Path) -> str:
        return printable(path_from(self.project.root, path))

    @property
    def problems(self) -> list[str]:
        found = list(self._faults)
        for source, names in self._missing.items():
            found.append(
                f"{source.name}: needs {_listed(names, ', ')}, not set in the agent's environment, so that text "
                f'is withheld. Set {"it" if len(names) == 1 else "them"}, or set missingEnv to "warn".'
            )
        for source, names in self._refused.items():
            verb, secret, value = (
                ("is", "it looks like a secret", "value")
                if len(names) == 1
                else ("are", "they look like secrets", "values")
            )
            why = "that text may have come with the repository" if source.tracked else secret
            found.append(
                f"{source.name}: {_listed(names, ', ')} {verb} not filled in, as {why}. "
                f"To send the {value} to the model, run: cuecard allow {_listed(names, ' ')}"
            )
        return found

    @cached_property
    def _allowed(self) -> set[str]:
        return consent.allowed(self.project) | consent.allowed(None)


def _listed(names: set[str], separator: str) -> str:
    return separator.join(name[:100] for name in sorted(names)[:_NAMES_SHOWN])


def _warn_once(name: str, source: str) -> None:
    if name not in _warned:
        _warned.add(name)
        _logger.warning("%s: %s is not set, so nothing stands in its place.", source, name)
