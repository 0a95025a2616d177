"""Tell a secret value from a placeholder, a reference, code or plain words."""

from functools import cache
from typing import Any, NamedTuple

import re2

# Before "key", these words name something that is no secret.
OTHER_KEYS = "public|pub|publishable|host|cache|primary|foreign|sort|partition|idempotency|object|routing|duplicate"

# What a value looks like when it is not a secret.

_BLANKED = r"(?i:x{6}|[-_]x{3,}$|(?:^|[-_ .])(?:your|here$|placeholder|redacted|change[-_]?(?:me|this|it)|replace))"
_PLACEHOLDER = "|".join(
    [
        _BLANKED,
        r"^[<\[({]|\.\.\.|\xe2\x80[\xa6\xa2]|\*\*\*|^(?i:[x*#?_.-]+)$|^\W{1,3}$",
        r"[$#]\{|^\$\(|\{\{|\{\w*\}|<[\w -]+>|^\$+[A-Za-z_][\w:.>-]*$|^\$\d+$",
        r"^%[\w(]\w*[%)]?s?$|^[:@][a-z_]+$",
        r"^[A-Z]+(?:_[A-Z0-9]+)+$|^(?:~|\.\.?)/|^/[a-z_.-]+(?:/|$)|^[A-Z]:\\",
        r"^[a-z]+://|^(?:arn|env|file|vault|ssm|secret):|^!(?:Ref|Sub|GetAtt|vault|secret|env)",
        r"(?i:^(?:my|the|some|an?|new|old|test|fake|dummy|sample|mock)?[-_ ]?"
        r"(?:pass(?:word|wd|phrase)?|pwd?|secret|(?:access|auth|api)?[-_ ]?(?:token|key)|value)$)",
        r"(?i:^(?:my|test|fake|dummy|mock)(?:[-_][a-z]+)+[-_](?:key|token|secret|password)$"
        r"|^[a-z_-]+[-_](?:api[-_]key|(?:access|refresh)[-_]token|value)$)",
        r"(?i:^(?:true|false|yes|no|on|off|null|nil|none|undefined|empty|unset|required|optional|mandatory"
        r"|hidden|masked|default|unknown|todo|tbd|n/a|str|string|text|bytes|bool|boolean|number|integer"
        r"|varchar|object|include|inherit|read|write)$)",
        r"(?i:^(?:(?:base|sha|md|aes|utf|rsa|hs|rs|oauth|pbkdf|argon|uint|int|u|i)-?\d{1,4}(?:id|i)?|[bs]crypt\d{0,2})"
        r"(?:-[a-z]+)*$|^\d+[-+][a-z]+$)",
    ]
)
_NAME = r"[A-Za-z_]+(?:\d+[A-Za-z_]*){0,2}"
_CODE = "|".join(
    [
        rf"^[&*!@]*{_NAME}(?:(?:[?!]?\.|::|->){_NAME})+!?$",
        rf"^[&*!@]*{_NAME}(?:(?:[?!]?\.|::|->){_NAME})*!?[(\[<](?:$|[A-Za-z_&$(\[)\]])|^[a-z_.]+[(\[]",
        r"^[&*][A-Za-z_]+$|^[a-z]+(?:_[a-z]+)+_?\d?$|^(?:password|key|token)\d$|^\w+Key(?:Types?)?$",
    ]
)
_UUID = r"(?i)^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$"
_ENVIRONMENT_NAME = r"^[A-Z0-9_]+=\W*$"
# After any other word, "password" only says what kind of thing is meant, as in "the password field".
LINKS = (
    "for|of|to|on|in|from|at|is|was|are|as|and|or|I|we|you|that|which|should|will|has|here|with|für|pour|de|del|para"
)
SMALL_WORDS = "the|a|an|it|not|no|too|so|very|still|now|also|only|just|never|always|when|if|but|by|be|my|your|does|long"


class Candidate(NamedTuple):
    lead: bytes  # what the rule matched before the value, such as `DB_PASSWORD=`
    value: bytes
    following: bytes  # the next two bytes

    @property
    def quoted(self) -> bool:
        return self.lead.endswith((b'"', b"'", b"`"))


def options() -> Any:
    latin1 = re2.Options()
    latin1.encoding = re2.Options.Encoding.LATIN1
    return latin1


@cache
def compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), options())


def has(pattern: str, data: bytes) -> bool:
    return compiled(pattern).search(data) is not None


def is_filled_in(found: Candidate) -> bool:
    return not has(_BLANKED, found.value)


def is_literal(found: Candidate) -> bool:
    is_abridged = found.following == b".." and len(found.value) < 16  # `sk-live...`
    return not is_abridged and not has(_PLACEHOLDER, found.value)


def is_unlike_words(found: Candidate) -> bool:
    """Letters mixed with digits or symbols, or a long number: neither prose nor a name in code."""
    mixed = r"[A-Za-z].*\d|\d.*[A-Za-z]|^\d{6,}$|[A-Za-z][!@#$%^&*+]+[A-Za-z]"
    return len(found.value) >= 5 and has(mixed, found.value) and is_literal(found) and not has(_CODE, found.value)


def is_generated(found: Candidate) -> bool:
    """Holds a long unbroken run that nobody would type as a name."""
    return (
        has(r"[A-Za-z0-9+/]{12}", found.value)
        and has(r"\d[A-Za-z]+\d|[A-Za-z]\d{3}|(?:[a-z][A-Z]{1,3}){4}|[A-Za-z0-9]{32}", found.value)
        and not has(r"\s", found.value)
        and is_literal(found)
        and not has(_CODE, found.value)
    )


def is_bearer_token(found: Candidate) -> bool:
    return is_generated(found) or (len(found.value) >= 16 and is_unlike_words(found))


def is_credential(found: Candidate) -> bool:
    """For a value whose name leaves no doubt, such as `password` or `api_key`."""
    lead, value, following = found
    if len(value) < 3 or not is_literal(found):
        return False
    if found.quoted:
        # Form labels and error messages sit under the same keys as passwords do.
        message = r"(?i:password|\b(?:the|is|must|for|of|to|or)\b)|^[^a-z0-9]|[.:+,] *$"
        return not (has(r"^[^!-~]| ", value) and has(message, value))
    if has(_ENVIRONMENT_NAME, lead):
        # `PASSWORD=get_password()` and `PASSWORD=settings.password` are code all the same.
        return not (has(_CODE, value) and has(r"[(\[.]", value))
    if is_unlike_words(found):
        return True
    # A plain word counts only as an option's value, or when it ends a line of YAML or INI.
    is_setting = has(r"^(?:[a-z0-9_.-]+|[A-Z0-9_]+)(?:: +|=)$", lead) and following[:1] in b"\r\n"
    is_option = has(r"^--.*=$", lead)
    return (is_setting or is_option) and has(r"^[a-z-]{6,}$", value) and not has(r"(?:ed|ing|able)$", value)


def is_token(found: Candidate) -> bool:
    """For a value named `token` or `secret`, as lexemes, design tokens and Kubernetes objects are too."""
    if has(_ENVIRONMENT_NAME, found.lead):
        return len(found.value) >= 8 and not found.value.isdigit() and is_credential(found)
    return is_generated(found) and not has(_UUID, found.value)


def is_spoken(found: Candidate) -> bool:
    """For a value in running text, where the next word is seldom the secret."""
    if found.quoted and not found.lead.endswith(b"`"):
        return is_credential(found)
    return is_unlike_words(found)


def is_option_value(found: Candidate) -> bool:
    # `--password flag` is prose, but `--password swordfish --host db` is a command.
    continues_command = found.following == b" -" and not has(r"(?:s|ed|^(?:and|or|with))$", found.value)
    is_passphrase = has(r"^[a-z]+(?:-[a-z]+){2,}$", found.value)
    return is_literal(found) if continues_command or is_passphrase else is_spoken(found)


def is_argument(found: Candidate) -> bool:
    """A program's name is also an image's, as in `docker run --name mongo -p 27017:27017`."""
    return is_literal(found) and not has(r"^[\d.]+:[\d:]+(?:/[a-z]+)?$|^[A-Za-z_]+_password$", found.value)


def is_key(found: Candidate) -> bool:
    """For a value named only `key`, as those of maps, caches and tables are too."""
    is_other_key = has(rf"(?i:{OTHER_KEYS})[_ -]?(?i:key)", found.lead) or has(
        r"^[a-z]+[-_:/][a-z]+[-_:/]", found.value
    )
    is_random = has(r"\d[A-Za-z]+\d", found.value) and is_generated(found) and not has(_UUID, found.value)
    return len(found.value) >= 20 and is_random and not is_other_key


def is_awkward_url_password(found: Candidate) -> bool:
    """For one that holds `/` or `?`, so that it could be a port and a path with an `@` in it."""
    is_port = has(r"(?i)^(?:http|ws)s?:|\.|localhost", found.lead) and has(r"^(?:\d+|\$\w+)[/?#]", found.value)
    return not is_port and not has(r"://|[?&]\w+=|/$", found.value) and is_literal(found)


def is_likely_password(found: Candidate) -> bool:
    """For a value that only stands where a password might: not a port, version, path, file, host or setting."""
    other = r"^v?[\d.:-]+(?:/[a-z]+|[a-z]{1,5})?$|^[-:]|[/=(`]|::|\.[a-z]{1,5}(?::[\d:]+)?$|^[A-Z]+-\d+$|^[0-9a-f]{7,}$"
    return len(found.value) >= 6 and _is_mixed(found) and not has(other, found.value)


def is_typical_password(found: Candidate) -> bool:
    """For a value that is only near the word "password": a word and a number, or letters and digits at random."""
    typical = r"[a-z]{3}[-_]?\d{2,}\W*$|\d[!@#$%*]+$|^[A-Za-z\d]*(?:[a-z][A-Z]+\d|\d[a-z]*[A-Z]|[A-Z]{2}[a-z][A-Z])\w*$"
    if has(r" (?:on|in|under|since|than) \W?$", found.lead):  # a platform or a release
        return False
    is_name = has(r"^[Tt]est|[A-Z][a-z]{3,}\d*[A-Z][a-z]{3,}\d?$", found.value) or has(
        r"^(?:[(/:]|\.\w)", found.following
    )
    return len(found.value) >= 7 and has(typical, found.value) and not is_name and is_literal(found)


def is_made_up(found: Candidate) -> bool:
    """For a value beside a user's name: words and a number as people make passwords up, or a generated one."""
    is_typical = has(
        r"^[A-Za-z]{4,}(?:[-_]?[A-Za-z]+)*[-_]?\d{2,}[!@#$%*]*$|^[A-Za-z]\w*[!@#$%^&*]+\w*[A-Za-z]", found.value
    )
    is_random = has(r"^[A-Za-z\d]*(?:[a-z][A-Z]+\d|\d[a-z]*[A-Z]|[A-Z]{2}[a-z][A-Z])[A-Za-z\d]*$", found.value)
    # What is numbered in a series.
    is_counted = has(
        r"(?i)^(?:test|user|node|host|server|worker|python|ubuntu|debian|release|version|build|issue|ticket|team|group"
        r"|tenant|region|port|error|line|step|case|item|order|page|table|admin|project|cluster)[-_]?\d+$",
        found.value,
    )
    return (is_typical or is_random) and not is_counted and is_likely_password(found)


def _is_mixed(found: Candidate) -> bool:
    """Also `maple_otter7`, which is code anywhere else."""
    return is_unlike_words(found) or (has(r"^\w*[a-z]\d+$", found.value) and is_literal(found))


def is_last_word(found: Candidate) -> bool:
    """For the word that ends "my password is …", unless it describes the password."""
    describes = (
        r"(?:ed|ing|[ai]ble|ly|ive|less|ous|al|[ae]nt|ect|valid|secure|safe|where|ary)$"
        r"|^(?:strong|secret|public|private|broken|chosen|known|shown|unique|random|simple|enough|plaintext|written"
        r"|forgotten|given|stolen|unset|reset|wrong|short|blank|right|there|below|above|stale|taken|again|legacy)$"
    )
    return is_literal(found) and not has(describes, found.value)


def is_joined_words(found: Candidate) -> bool:
    """For `juniperAxle`. A variable that holds a password has that shape too, but its name says what it holds."""
    names_a_variable = (
        r"(?i:pass|pw|secret|hash|cred|token|auth|crypt|value|input|field|param|string|config|option|default"
        r"|plain|current|confirm|stored|secure|buffer|prompt)"
        r"|(?:^(?:new|old|raw|get|is|has|my|db|env|key)[A-Z])|(?:Key|Str|Text|Data|Only|Arg|Var|Env|Ref|Type|Schema)s?$"
    )
    return has(r"^[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})+$", found.value) and not has(names_a_variable, found.value)


def is_app_password(found: Candidate) -> bool:
    """For sixteen letters, which have fewer vowels than words do."""
    return has(r"[^aeiouy -]{4}|[jqxz][^aeiou]", found.value) and is_passphrase(found)


def is_passphrase(found: Candidate) -> bool:
    """For plain words, unless they make a sentence."""
    return not has(rf"(?:^| )(?:{LINKS}|{SMALL_WORDS})(?: |$)|^\w+(?:ed|ing|ly)\b", found.value)


def is_cookie(found: Candidate) -> bool:
    values = (pair.partition(b"=")[2] for pair in found.value.split(b";"))
    return any(is_unlike_words(found._replace(value=value)) for value in values)
