"""Tell when a session has read private data, and which of its answers may give that in other words."""

import re
from pathlib import Path

from cuecard.events import ToolCall
from cuecard.memory import personal_numbers, records, tasks
from cuecard.memory.fact import telling_terms
from cuecard.memory.observation import ANSWER, EDIT, PRIVATE, PROMPT, Sighting
from cuecard.memory.store import Step, Store
from cuecard.shell.action import Action
from cuecard.shell.options import word_set
from cuecard.system import redaction
from cuecard.system.patterns import regex
from cuecard.system.phrases import ends_of

_DATABASES = word_set(
    "psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd sqlplus mongo mongosh redis-cli valkey-cli cqlsh"
    " clickhouse clickhouse-client bq snowsql"
)
_SHOWS_ROWS = regex(
    r"(?is)(?<!explain )(?<!explain analyze )(?<!query plan )"
    r"\bselect\b(?!\s+(?:count\s*\([^()]*\)\s+from|version\s*\(|1\b))"
    r"(?!.{0,300}\bfrom\s+(?:information_schema|pg_|sqlite_|\w*migrations))"
    r"|\.(?:find|aggregate|dump)|\b(?:h?get|hgetall|mget|lrange|smembers|returning)\b"
)
_KEEPERS = word_set("vault op bw pass gopass sops doppler ldapsearch notmuch himalaya")
_NAMES_DATA = regex(
    rf"(?:{records.PEOPLE}|customer|patient|employee|contact|secrets?|secretsmanager|vault|[eg]?mail|inbox|outlook"
    "|calendar|slack|crm|hr|salesforce|hubspot|zendesk|intercom|sql|postgres(?:ql)?|mysql|sqlite|mongo(?:db)?"
    "|bigquery|snowflake|database|db|g?drive|dropbox|sharepoint|teams|discord|telegram|whatsapp)"
)
_ASKS_STRUCTURE = regex(
    r"(?i)\\[dl]|\.(?:schema|tables)\b"
    r"|\b(?:describe|explain|pragma|information_schema|show (?:create|tables|columns))\b"
)
_HINTS_AT_DATA = regex(
    rf"(?i)secret|passw|token|cred|decrypt|customer|patient|employee|{records.PEOPLE}"
    r"|(?<![a-z.])(?:(?:print)?env|config|keys?|dump|export|user|accounts?|orders?|invoices?)(?![a-z])"
)
_PAPERS = regex(
    r"(?i)(?<![a-z])(?:pay.?s(?:lip|tub)|invoice|statement|letter|cv|resume|contract|tax|medical|passport)s?(?![a-z])"
    r".*\.(?:pdf|docx?|odt|txt|png|jpe?g)$"
)
# Who wrote a commit, a ticket or a package is no record of a person.
_AUTHORS = regex(
    r"(?i)(?:-by|\b(?:author|committer|maintainer|contributor|assignee|reviewer|reporter|creator)s?)\\?[\"']?\s*[:=]\s*"
    r"(?:\[[^\]]{0,2000}\]|\{[^}]{0,500}\}|[^\n,\\]{0,200})"
)
_SHOWS_STRUCTURE = word_set("schema schemas describe tables migration migrations docs documentation explain")
# The address of a person, and not of a role.
_MAIL = regex(
    r"(?i)(?<![\w.+:/-])(?!(?:git|support|info|help|hello|contact|sales|security|privacy|admin|no-?reply|you|user)@)"
    r"[\w.+-]{1,64}@(?:[a-z][\w-]{0,62}\.){1,5}[a-z]{2,}\b"
)
_PERSONAL_FIELD = regex(
    r"(?i)(?<![a-z])(?:salary|diagnos(?:is|ed)|(?:date.of.birth|birth.?date|dob)|(?:first|last|full).?name|surname"
    r"|(?:home|postal|billing|shipping).?address|patient)(?![a-z])[\"']?"
    r"(?:\s*[:=|,\t]| (?:of|is|with|no|number) | \W?\d)|\b(?-i:(?:Mrs?|Ms)\.? [A-Z][a-z])"
)
# A person's name as a cell of a row, or as the value of a field for one.
_NAME = r"[A-Z][a-z]{1,20} (?:[A-Z]\. )?[A-Z][a-z]{1,20}"
_NAMED_ROW = regex(
    rf"(?m)(?:^|[|\t;]|(?<=\S),(?! )) *\"?{_NAME}\"? *(?:[|\t;]|,(?! ))|(?:(?<!:)\t|(?<=\S),){_NAME}$"
    rf"|(?i:customer|patient|employee|person|name)[\"']?\s*[:=]\s*[\"']?{_NAME}(?:[\"',]|$)"
)
_HOME_FOLDERS = regex(r"[/\\]Users[/\\]|/home/user\b")
_PRINTS = regex(r"\b(?:echo|printf) [^\n;|&]{0,200}\$(?!\?)|environ|process\.env|\bset\s*(?:$|\|)")  # a variable
_REFERS_BACK = regex(r"(?i)\b(?:s?he|hers?|hi[ms]|they|them|their|those|again|else|summar\w+|rephrase|translate)\b")
_END_CHARACTERS = 8000
_SHARED_TERMS = 3


def reads_data(call: ToolCall, action: Action) -> bool:
    """Whether a call is for rows of a database, mail, records of people or secrets, whatever it then shows."""
    if call.arguments:
        words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", call.tool)}
        return words.isdisjoint(_SHOWS_STRUCTURE) and any(map(_NAMES_DATA.fullmatch, words))
    commands = tasks.innermost(action)
    return (asks_database(action) and _SHOWS_ROWS.search(call.command[:_END_CHARACTERS]) is not None) or any(
        each.program in _KEEPERS or {"secret", "secrets", "secretsmanager"} & {*each.words[1:3]} for each in commands
    )


def asks_database(action: Action) -> bool:
    return any(not _DATABASES.isdisjoint((each.program, *each.words)) for each in tasks.innermost(action))


def asks_structure(call: ToolCall, action: Action) -> bool:
    """Whether all that a call does is to ask a database for its schema, whose columns are no data."""
    is_alone = len(tasks.innermost(action)) == 1 and asks_database(action) and not reads_data(call, action)
    return is_alone and _ASKS_STRUCTURE.search(call.command[:_END_CHARACTERS]) is not None


def lists_titles(action: Action) -> bool:
    """Whether a call only lists a forge's tickets or runs, whose titles can look like people's names."""
    commands = tasks.innermost(action)
    return len(commands) == 1 and commands[0].program in ("gh", "glab") and commands[0].words[2:3] == ("list",)


def may_show_data(call: ToolCall, action: Action) -> bool:
    """Whether a call's words leave room for settings or records, of which nothing may be repeated."""
    if call.arguments:
        return _HINTS_AT_DATA.search(call.tool) is not None
    words = " ".join(word for each in action.commands for word in each.words)[:_END_CHARACTERS]
    own = _HOME_FOLDERS.sub("", words)
    return asks_database(action) or _HINTS_AT_DATA.search(own) is not None or _PRINTS.search(call.command) is not None


def is_personal_paper(path: Path) -> bool:
    return _PAPERS.search(path.name) is not None


def shows_data(output: str, *, is_page: bool, is_schema: bool = False, is_titles: bool = False) -> bool:
    """Whether output holds personal data or a secret. The secrets on a web page are examples."""
    text = ends_of(output, _END_CHARACTERS)
    impersonal = personal_numbers.without_addresses(personal_numbers.masked(text))
    unsigned = _AUTHORS.sub("", text)
    signs = [_MAIL, *(() if is_titles else (_NAMED_ROW,)), *(() if is_schema else (_PERSONAL_FIELD,))]
    if impersonal != text or any(each.search(unsigned) for each in signs):
        return True
    return not is_page and bool(redaction.mask(text).kinds)


def is_in_play(store: Store, read_at: float, text: str, now: Sighting) -> bool:
    """Whether what the agent says now follows a private read: in its turn, or in talk that goes on about it."""

    def last(source: str) -> list[Step]:
        earlier = f"session = ? AND at < ? AND source = '{source}'"
        return store.steps(earlier, now.session, now.at, order="at DESC", limit=1)

    prompts, answers = last(PROMPT), last(ANSWER)
    if not answers or read_at > min(step.sighting.at for step in (*prompts, *answers)):
        return True
    if answers[0].draft.verdict != PRIVATE or any(step.draft.source == EDIT for step in store.turn_before(now)):
        return False
    asked = [step.draft.text for step in prompts if step.sighting.at > answers[0].sighting.at]
    shared = telling_terms(answers[0].draft.text) & telling_terms(" ".join((*asked, text)))
    return not asked or _REFERS_BACK.search(asked[0]) is not None or len(shared) >= _SHARED_TERMS
