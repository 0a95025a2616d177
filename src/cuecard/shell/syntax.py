"""Shell text as steps and words. One pass, and no syntax errors: what is left open ends with the text.

tree-sitter-bash is not used because it misreads valid scripts: it rejects `cat <<EOF; cmd`, and with no error joins
the line after `a | b | c` to that pipeline when the line has a redirect. Either would let a command past a guard.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field
from typing import NamedTuple

from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

MAX_DEPTH = 32
MAX_TOKENS = 250_000
TOO_DEEP = "its commands are nested too deeply; split it into simpler calls"
TOO_LONG = "it has too many words; split it into several calls, or name files by folder or wildcard"

_BLANK = regex(r"(?:[ \t\r]|\\\r?\n)*+(?:#[^\n]*)?")
_REDIRECT = regex(r"\d{0,3}(<<<|<<-|<<|<>|<&|>&|>>|>\||&>>|&>|<(?!\()|>(?!\())")
_SEPARATOR = regex(r";;&?|;&|&&|\|\||\|&|[;|&\n]")
_KEYWORD = regex(
    r"(?:if|then|elif|else|fi|while|until|do|done|for|select|case|esac|function|coproc|\[\[|[!{}]|time(?= +[({]))"
    r"(?=[\s;&|()<>]|\Z)"
)
_BARE = regex(r"[^ \t\r\n;&|()<>'\"\\$`]+")
_IN_QUOTES = regex(r"[^\"\\$`]+")
_IN_DOCUMENT = regex(r"[^\\$`]+")
_RUNS_NOTHING = regex(r"(?:[^\\$`]++|\\.|\$(?!\())*+", re.DOTALL)
_ESCAPED_TO = {mark: regex(rf"((?:[^{mark}\\]++|\\.)*+){mark}?", re.DOTALL) for mark in "'`"}
_VARIABLE = regex(
    r"\$(?:([A-Za-z_]\w*|[\d@*#?$!-])|\{(\w+|@)(?:\[[@*]\]|(?<=BASH_SOURCE)\[0\]|:?[-=]([^{}$`'\"]*+)|:?\?[^{}$]*+)?\})"
)
_TRIMMED = regex(r"\$\{(\w+)(%%?|##?)([^{}$`'\"\\]{1,64}+)\}")
_ARITHMETIC = regex(r"\$?\(\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)\)")
_NO_PARAMETERS = regex(r"\([ \t]*\)")
_ESCAPE = regex(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", re.DOTALL)


class Text(NamedTuple):
    text: str
    quoted: bool


class Variable(NamedTuple):
    name: str
    default: str | None
    quoted: bool
    trim: tuple[str, str] | None = None  # the operator and pattern of `${name%.txt}`


class Substitution(NamedTuple):
    steps: "list[Step]"
    quoted: bool


Word = list[Text | Variable | Substitution]


@dataclass(slots=True)
class Redirect:
    operator: str
    word: Word  # the file, or the text of a here-document
    unexpanded: bool = False  # a here-document that runs nothing, and whose variables are still to be read


@dataclass(slots=True)
class Step:
    """A simple command, or with a `body` a group, a subshell, or a loop of `variable` over `words`."""

    words: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    piped: bool = False
    body: "list[Step] | None" = None
    subshell: bool = False
    variable: str = ""
    written: list[Word] = field(default_factory=list)  # the cmdlet that `words` translate


class Script(NamedTuple):
    steps: list[Step]
    cut_short: str  # why the end of the text was not read, if it was not


@dataclass(slots=True)
class Budget:
    """The tokens left to parse, and why parsing stopped. Shared with the parsers of backquotes and here-documents."""

    tokens: int = MAX_TOKENS
    cut_short: str = ""


def parse(text: str) -> Script:
    return _Parser(text, 0, Budget()).script()


def parse_document(text: str) -> tuple[Word, str]:
    """The parts of a here-document, and why its end was not read, if it was not."""
    budget = Budget()
    return _Parser(text, 0, budget).document(), budget.cut_short


def unescape(text: str) -> str:
    """Decode backslash escapes as `$'...'` and `printf` do."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        if len(code) > 1:
            return chr(int(code[1:], 16))
        return {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}.get(code, match[0])

    return _ESCAPE.sub(character, text)


def literal(word: Word) -> str:
    return "".join(part.text for part in word if isinstance(part, Text))


class Scanner(ABC):
    """A place in a text. Past a limit, the text seems to end and the budget says why."""

    blank = _BLANK

    def __init__(self, text: str, depth: int, budget: Budget) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.budget = budget

    @abstractmethod
    def steps(self, end: str) -> list[Step]:
        """Read up to and including `end`. Branches are flattened, since any of them may run."""

    def script(self) -> Script:
        return Script(self.steps(""), self.budget.cut_short)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.budget.cut_short = TOO_DEEP
            self.text = ""
        yield
        self.depth -= 1

    def _more(self) -> bool:
        self.budget.tokens -= 1
        if self.budget.tokens < 0:
            self.budget.cut_short = self.budget.cut_short or TOO_LONG
        return not self.budget.cut_short and self.at < len(self.text)

    def _skip_blanks(self) -> bool:
        self._match(self.blank)
        return self._more()

    def _take(self, text: str) -> bool:
        if found := self.text.startswith(text, self.at):
            self.at += len(text)
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match


class _Parser(Scanner):
    def __init__(self, text: str, depth: int, budget: Budget) -> None:
        super().__init__(text, depth, budget)
        self.documents: list[Redirect] = []  # here-documents whose text starts on the next line

    def steps(self, end: str) -> list[Step]:
        with self._nested():
            return self._steps(end)

    def document(self) -> Word:
        with self._nested():
            return self._quoted(end="")

    def _steps(self, end: str) -> list[Step]:
        steps: list[Step] = []
        piped, cases = False, 0
        while self._skip_blanks():
            if separator := self._separator():
                piped = separator in ("|", "|&") or (piped and separator == "\n")
                if cases and separator.startswith((";;", ";&")):
                    self._case_pattern()
            elif self._take(")"):
                if end == ")":
                    break
            elif (keyword := self._match(_KEYWORD)) and keyword[0] == end:
                break
            elif keyword and keyword[0] == "case":
                cases += 1
                steps.append(Step([[Text(":", False)], *self._words_until("in")]))
                self._case_pattern()
            elif keyword and keyword[0] == "esac":
                cases = max(0, cases - 1)
            elif step := self._compound(keyword[0]) if keyword else self._command():
                step.piped, piped = piped, False
                steps.append(step)
        return steps

    def _compound(self, keyword: str) -> Step | None:
        if keyword == "[[":
            return Step([[Text("[[", True)], *self._words_until("]]")])
        if keyword == "function":
            self._skip_blanks()
            self._word()
        elif keyword in ("for", "select"):
            self._skip_blanks()
            header = [] if self._match(_ARITHMETIC) else self._simple().words
            variable = literal(header[0]) if header else ""
            return self._redirected(Step(header[2:], body=self.steps("done"), variable=variable))
        elif end := {"{": "}", "while": "done", "until": "done", "if": "fi"}.get(keyword):
            return self._redirected(Step(body=self.steps(end)))
        return None

    def _command(self) -> Step | None:
        if self._match(_ARITHMETIC) or self._match(_NO_PARAMETERS):
            return None
        if self._take("("):
            return self._redirected(Step(body=self.steps(")"), subshell=True))
        step = self._simple()
        return None if len(step.words) == 1 and self._match(_NO_PARAMETERS) else step

    def _simple(self) -> Step:
        step = Step()
        while word := self._redirected(step) and self._word():
            step.words.append(word)
        return step

    def _redirected(self, step: Step) -> Step:
        while self._skip_blanks() and (operator := self._match(_REDIRECT)):
            self._skip_blanks()
            step.redirects.append(Redirect(operator[1], self._word()))
            if operator[1] in ("<<", "<<-"):
                self.documents.append(step.redirects[-1])
        return step

    def _words_until(self, end: str) -> list[Word]:
        """Read the words up to `end`, where `<`, `|` and brackets mean nothing to the shell."""
        words = []
        while self._skip_blanks():
            if not (word := self._word()):
                self.at += 1
            elif word == [Text(end, False)]:
                break
            else:
                words.append(word)
        return words

    def _case_pattern(self) -> None:
        while self._skip_blanks() and not self._take(")"):
            if (keyword := _KEYWORD.match(self.text, self.at)) and keyword[0] == "esac":
                return
            if not (self._separator() or self._word()):
                self.at += 1

    def _separator(self) -> str:
        match = None if self.text.startswith("&>", self.at) else self._match(_SEPARATOR)
        if match and match[0] == "\n":
            for document in self.documents:
                self._read_document(document)
            self.documents = []
        return match[0] if match else ""

    def _read_document(self, document: Redirect) -> None:
        delimiter = literal(document.word)
        indent = r"\t*" if document.operator == "<<-" else ""
        closing = r"|(?=\))" if self.depth > 1 else ""  # bash lets `EOF)` close a substitution too
        last = re.compile(rf"^{indent}{re.escape(delimiter)}(?:\r*$\n?{closing})", re.MULTILINE)
        found = last.search(self.text, self.at)
        text = self.text[self.at : found.start() if found else None]
        text = re.sub(r"(?m)^\t+", "", text) if indent else text
        self.at = found.end() if found else len(self.text)
        self.budget.tokens -= 50 + len(delimiter)
        expands = not any(part.quoted for part in document.word)
        if expands and ("$(" in text or "`" in text) and not _RUNS_NOTHING.fullmatch(text):
            document.word = _Parser(text, self.depth, self.budget).document()
        else:
            document.word, document.unexpanded = [Text(text, True)], expands

    def _word(self) -> Word:
        word: Word = []
        while self._more():
            if bare := self._match(_BARE):
                word.append(Text(bare[0], False))
                if bare[0].endswith("=") and self._take("("):
                    word += self._array()
            elif self._take("'"):
                word.append(Text(self._until("'"), True))
            elif self._take("$'"):
                word.append(Text(unescape(self._escaped_until("'")), True))
            elif self._take('"') or self._take('$"'):
                word += self._quoted(end='"')
            elif self._take("\\"):
                if not (self._take("\n") or self._take("\r\n")):
                    word.append(Text(self.text[self.at : self.at + 1], True))
                    self.at += 1
            elif self._take("<(") or self._take(">("):
                word += [Text("/dev/fd/", True), Substitution(self.steps(")"), True)]
            elif self.text[self.at] in "$`":
                word += self._expansion(quoted=False)
            else:
                break
        return word

    def _array(self) -> Word:
        """The items of `name=(a b)`, as one text."""
        word: Word = []
        with self._nested():
            while self._skip_blanks() and not self._take(")"):
                if item := self._word():
                    word += [*item, Text(" ", True)]
                else:
                    self.at += 1
        return word

    def _quoted(self, end: str) -> Word:
        word: Word = [Text("", True)]
        while self._more() and not (end and self._take(end)):
            if plain := self._match(_IN_QUOTES if end else _IN_DOCUMENT):
                word.append(Text(plain[0], True))
            elif self.text[self.at] in "$`":
                word += self._expansion(quoted=True)
            elif not self._take("\\\n"):
                pair = self.text[self.at : self.at + 2]
                word.append(Text(pair[1:] if pair[1:] in "$`\\" + end else pair, True))
                self.at += 2
        return word

    def _expansion(self, quoted: bool) -> Word:
        if self._take("`"):
            inner = re.sub(r"\\([`$\\])", r"\1", self._escaped_until("`"))
            return [Substitution(_Parser(inner, self.depth, self.budget).steps(""), quoted)]
        if arithmetic := self._match(_ARITHMETIC):
            return [Text(arithmetic[0], True)]
        if self._take("$("):
            return [Substitution(self.steps(")"), quoted)]
        if variable := self._match(_VARIABLE):
            name = variable[1] or variable[2]
            return [Variable(name, variable[3], quoted and name != "@" and "[@]" not in variable[0])]
        if trimmed := self._match(_TRIMMED):
            return [Variable(trimmed[1], None, quoted, (trimmed[2], trimmed[3]))]
        if self._take("${"):
            # Its value is unknown, but a command inside it still runs.
            inner = self._until("}")
            return [Text("${", True), *_Parser(inner, self.depth, self.budget).document(), Text("}", True)]
        self.at += 1
        return [Text("$", True)]

    def _until(self, mark: str) -> str:
        start, end = self.at, self.text.find(mark, self.at)
        end = len(self.text) if end < 0 else end
        self.at = end + 1
        return self.text[start:end]

    def _escaped_until(self, mark: str) -> str:
        match = self._match(_ESCAPED_TO[mark])
        return match[1] if match else ""
