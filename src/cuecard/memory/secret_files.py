"""Which files hold secrets, such as `.env`, and which of their values are secret."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote

from cuecard.memory import random_strings
from cuecard.system import redaction
from cuecard.system.files import decode
from cuecard.system.patterns import regex
from cuecard.system.redaction.values import OTHER_KEYS

_SECRET_FILE = regex(
    r"""(?:^|[/\\=@])(?:\.env(?:rc|[.*_-][^/\\]*)?|[^/\\]*\.(?:env|pem|key|p12|pfx|jks|keystore|tfvars|tfstate|kdbx)
    |id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:npmrc|pypirc|netrc|pgpass|git-credentials|htpasswd|dev\.vars)|kubeconfig
    |\.?(?:secrets?|credentials)(?:\.(?:json|ya?ml|toml|ini|txt|properties))?|context(?:\.[\w-]+)?\.local\.md
    |\.(?:ssh|aws|gnupg|kube|docker)[/\\].*)$""",
    re.VERBOSE | re.IGNORECASE,
)
_SAMPLE = regex(r"\.(?:example|sample|template|dist)$", re.IGNORECASE)
_ASSIGNMENT = regex(r"""^[ \t]*(?:export )?([\w.-]+)[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?: #.*)?$)""", re.M)
_SECRET_NAME = regex(
    rf"""(?ix) pass(?:word|wd|phrase|code) | secret | (?<![a-z])(?:pass|pwd?)(?![a-z])
    | ^(?!.*(?:{OTHER_KEYS})_?key).*(?:key|token|salt|pepper|credentials?|pass|(?<![a-z])(?:auth|pin|pat))
      (?:_?(?:\d+|base|prod|production|staging|dev|test|live|old|new))?$"""
)
# The last word of a name that describes something, even a secret, and holds none.
_SETTING_NAME = regex(
    r"""(?ix)(?:^|[_.-])(?:provider|driver|backend|engine|adapter|connection|type|mode|method|algorithm|hasher|broker
    |store|manager|region|zone|model|host|hostname|domain|port|url|uri|endpoint|origins?|name|user|username|database|db
    |table|bucket|queue|project|id|sha|commit|version|tag|image|path|file|dir|prefix|header|env|environment|level
    |locale|lang|tz|timezone|charset|length|ttl|timeout|expiry|enabled|required|policy)$"""
)
# Stand-ins for a password, which are ordinary words everywhere else.
_STOCK_VALUE = regex(
    r"""(?ix).{0,3}|true|false|null|none|root|admin|user|guest|test|testing|pass|password|secret|token|example|default
    |local|localhost|development|production|staging|docker|postgres(?:ql)?|mysql|mariadb|redis|mongo|minio|rabbitmq
    |private|masked"""
)
# A variable, a command, a path, or the edge of a PEM block.
_NO_VALUE = regex(r"-----[A-Z ]+-----$|\$\{?\w+\}?$|\$\(|[.~]{0,2}/[a-z.][\w.-]*(?:/|$)")
# Unlike the name of a model, an image or a machine, whose numbers are short and stand between its parts.
_LIKE_A_PASSWORD = regex(
    r"(?=.*[A-Za-z])(?=\S{8,}$)(?:.*[!#$%^&*].*|(?:.*[:/])?(?=.*\d)(?:[A-Za-z\d]{8,}|[A-Za-z_-]{5,}\d{2,}[a-z]?))"
)
_FILE_BYTES = 64 * 1024
_MOST_VALUES = 500
_NOT_OWN_CODE = frozenset({"node_modules", "vendor", "target", "venv", "dist", "build", "__pycache__"})
_MOST_FOLDERS = 200
_RESCAN_SECONDS = 60


def is_secret_file(name: str | Path) -> bool:
    name = str(name)[-300:]
    return _SECRET_FILE.search(name) is not None and not _SAMPLE.search(name)


def is_stock(password: str) -> bool:
    return _STOCK_VALUE.fullmatch(password) is not None


def values(root: Path, folder: Path, files: Iterable[Path]) -> dict[str, str]:
    """The secrets in `files` and in the project's `.env` files, each with what stands in for it."""
    found: dict[str, str] = {}
    folders = dict.fromkeys((root, folder, *_folders_with_env(root, time.monotonic() // _RESCAN_SECONDS)))
    for path in dict.fromkeys((*(file for each in folders for file in _env_files(each)), *files)):
        with suppress(OSError, ValueError):
            if path.is_file():
                found |= _values(path, path.stat().st_mtime_ns, root.name)
    return found


@lru_cache(maxsize=32)
def _folders_with_env(root: Path, _period: float) -> list[Path]:
    """The folders that hold `.env` files. Searched breadth first, since those stand at the top of each package."""
    folders, found = [root], []
    for folder in islice(folders, _MOST_FOLDERS):
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in islice(entries, 1000):
                if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name not in _NOT_OWN_CODE:
                    folders.append(folder / entry.name)
                elif ".env" in entry.name:
                    found.append(folder)
    return found


def _env_files(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if ".env" in name and is_secret_file(name)]
    except (OSError, ValueError):
        return []


@lru_cache(maxsize=64)
def _values(path: Path, _changed: int, project_name: str) -> dict[str, str]:
    """One file's secrets, each with its stand-in. A value that may be an ordinary word is masked only with its name."""
    with path.open("rb") as file:
        data = file.read(_FILE_BYTES)
    # A secret must be known however a tool prints it, so a file that is not UTF-8 is also read as if it were.
    text = "\n".join(dict.fromkeys((decode(data).text, data.decode("utf-8-sig", "replace"))))
    text = text.replace("\0", "").replace("\r", "\n")
    entries = [
        (match, value)
        for match in islice(_ASSIGNMENT.finditer(text), _MOST_VALUES)
        for value in map(str.strip, (match[2] or match[3] or match[4] or "").split("\n"))
        if value and not _NO_VALUE.match(value)
    ]
    names = {project_name, *(value for match, value in entries if _SETTING_NAME.search(match[1]) and value.isalpha())}
    all_secret = re.match(r"(?i)\.?(?:secret|credential)", path.name)
    found = {}
    for match, value in entries:
        is_setting = _SETTING_NAME.search(match[1])
        secrets = [*redaction.mask(value).values]
        if not is_setting and (all_secret or _SECRET_NAME.search(match[1][-100:])):
            secrets.append(value)
        elif "://" in value:
            secrets += random_strings.found_in(value)
        elif not is_setting and (_LIKE_A_PASSWORD.fullmatch(value[:200]) or random_strings.found_in(value)):
            secrets.append(value)
        elif not is_setting and not _STOCK_VALUE.fullmatch(value):  # a word under a name that says nothing of it
            found[match[0].strip()] = f"{match[1]}={redaction.MASK}"
        for secret in secrets:
            if secret in names or _STOCK_VALUE.fullmatch(secret):
                found[match[0].strip()] = f"{match[1]}={redaction.MASK}"
            else:
                found |= dict.fromkeys((secret, quote(secret, safe=""), unquote(secret)), redaction.MASK)
    return found
