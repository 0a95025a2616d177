"""Change one frontmatter key in place. Other keys, comments, order and quoting stay, valid YAML or not.

Each change is read back, and refused if it had any other effect.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

import yaml

from cuecard.edits.source import Source, Splice
from cuecard.errors import CuecardError
from cuecard.notes.frontmatter import Value, joined_guards, listed
from cuecard.system.classes import dataclass
from cuecard.system.files import line_end
from cuecard.system.patterns import regex

# Anything that some YAML reader would take for a number, a date, a truth value or syntax is quoted.
_PLAIN = regex(r"(?!(?:true|false|yes|no|on|off|y|n|null)$)[^\W\d](?:[\w ./+()'-]*[\w./+()'])?", re.IGNORECASE)
_UNPRINTABLE = regex("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a key stands in the text."""

    start: int
    value: int  # just after the colon
    end: int  # of its last line, before the line end
    node: yaml.Node | None  # None if it is not valid YAML; positions count from `start`

    def span(self, node: yaml.Node) -> tuple[int, int]:
        return self.start + node.start_mark.index, min(self.start + node.end_mark.index, self.end)


def scalar(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def flow_list(items: Sequence[str]) -> str:
    return f"[{', '.join(map(scalar, items))}]"


def as_valid_yaml(source: Source) -> Source:
    """Rewrite a new note's frontmatter as valid YAML, if only a lenient reader understands it."""
    block = re.fullmatch(r"---\n(.*\n|)---\n", source.text[: source.front.end], re.DOTALL)
    with suppress(yaml.YAMLError, ValueError):
        if block and not source.front.faults and len(yaml.safe_load(block[1]) or ()) == len(source.front.fields):
            return source
    lines = (
        f"{scalar(key)}: {scalar(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}\n"
        for key, value in source.front.fields.items()
    )
    return source.spliced([Splice(0, source.front.end, f"---\n{''.join(lines)}---\n")])


def set_text(source: Source, key: str, text: str, *, written: str | None = None) -> Source:
    """Set a key to a text. `written` is the YAML to use, for a value such as a time that must not be quoted."""
    if source.front.fields.get(key) == text:
        return source
    changed = source.spliced([_replacement(source, key, written or scalar(text))])
    return _checked(source, changed, key, changed.front.fields.get(key) == text)


def set_list(source: Source, key: str, items: Sequence[str]) -> Source:
    """Set a key to a list. Items that stay keep their place and spelling; new ones go last."""
    before = listed(source.front.fields, key)
    if set(before) == set(items):
        return source
    place = find(source, key)
    changed = None
    if place and isinstance(place.node, yaml.SequenceNode) and set(before) & set(items):
        nodes = place.node.value
        if [node.value for node in nodes] == list(before):
            added = [item for item in dict.fromkeys(items) if item not in before]
            splices = _flow_splices if place.node.flow_style else _block_splices
            changed = source.spliced(splices(source, place, nodes, set(items), added))
    elif place and set(before) & set(items) and (len(before) > 1 or not key.startswith("tag")):
        changed = _as_one_string(source, key, place, items)  # a lone tag shows no style, and Obsidian wants a list
    changed = changed or source.spliced([_replacement(source, key, flow_list(list(dict.fromkeys(items))))])
    return _checked(source, changed, key, set(listed(changed.front.fields, key)) == set(items))


def set_empty_list(source: Source, key: str) -> Source:
    changed = source.spliced([_replacement(source, key, "[]")])
    return _checked(source, changed, key, changed.front.fields.get(key) == [])


def append_mapping(source: Source, key: str, written: str, lines: Sequence[str] = ()) -> Source:
    """Add a mapping, given as one line of YAML, to a list of them. A lone mapping becomes the list's first.

    `lines` is the same mapping with one key a line, for a list that is not in brackets.
    """
    place, before = find(source, key), source.front.fields.get(key) or []
    node = place.node if place else None

    def bullet(margin: str) -> str:
        return f"\n{margin}- " + f"\n{margin}  ".join(lines or [written])

    if place and before and isinstance(node, yaml.SequenceNode) and node.flow_style:
        end = place.span(node.value[-1])[1]
        splices = [Splice(end, end, f", {written}")]
    elif place and before and isinstance(node, yaml.SequenceNode):
        splices = [Splice(place.end, place.end, bullet(" " * node.start_mark.column))]
    elif place and before and isinstance(node, yaml.MappingNode) and not node.flow_style:
        start, margin = place.span(node)[0], " " * node.start_mark.column
        item = source.text[start : place.end].replace("\n", "\n  ")
        splices = [Splice(start, place.end, f"- {item}{bullet(margin)}")]
    elif place and before and node is not None:
        start, end = place.span(node)
        splices = [Splice(start, start, "["), Splice(end, end, f", {written}]")]
    else:
        splice = _replacement(source, key, bullet(f"{_indent(source)}  "))
        if place and splice.text.startswith("\n"):  # in place of `[]`, with the space before it
            splice = Splice(place.value, place.end, f"{source.text[splice.end : place.end]} {splice.text}")
        splices = [Splice(splice.start, splice.end, splice.text.replace(" \n", "\n", 1))]
    changed = source.spliced(splices)
    wanted = [*(before if isinstance(before, list) else [before]), yaml.load(written, yaml.BaseLoader)]
    return _checked(source, changed, key, changed.front.fields.get(key) == wanted)


def append_entry(source: Source, key: str, entry: dict[str, Value]) -> Source:
    """Add a guard or a check, whose values are texts or lists of them."""
    lines = [f"{scalar(name)}: {_pattern(value)}" for name, value in entry.items()]
    return append_mapping(source, key, f"{{{', '.join(lines)}}}", lines)


def set_in_entry(source: Source, key: str, at: int, name: str, value: Value) -> Source:
    """Set one key of the guard or check at this position, or with an empty value take it out. Its others stay."""
    place, before = find(source, key), joined_guards([source.front.fields[key]])
    nodes = place.node.value if place and isinstance(place.node, yaml.SequenceNode) else [place and place.node]
    splices = []
    if place and len(nodes) == len(before) and isinstance(node := nodes[at], yaml.MappingNode):
        splices = _entry_splices(source, place, node, name, value)
    changed = source.spliced(splices)
    entry = {own: each for own, each in (before[at] | {name: value}).items() if each or own != name}
    is_set = joined_guards([changed.front.fields.get(key)]) == [*before[:at], entry, *before[at + 1 :]]
    return _checked(source, changed, key, is_set)


def remove_entry(source: Source, key: str, at: int) -> Source:
    """Take the item at this position out of a list of mappings. The key goes with its last item."""
    place, before = find(source, key), joined_guards([source.front.fields[key]])
    if len(before) == 1:
        return remove(source, key)
    splices = []
    if place and isinstance(place.node, yaml.SequenceNode) and len(nodes := place.node.value) == len(before):
        start, last = place.span(nodes[at])[0], nodes[at]
        while isinstance(last, yaml.CollectionNode) and not last.flow_style:  # a block runs on to the next item
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        end = place.span(last)[1]
        if not place.node.flow_style:
            splices = [Splice(source.text.rfind("\n", 0, start) + 1, line_end(source.text, end - 1) + 1, "")]
        else:
            splices = [
                Splice(place.span(nodes[at - 1])[1], end, "") if at else Splice(start, place.span(nodes[1])[0], "")
            ]
    changed = source.spliced(splices)
    return _checked(source, changed, key, changed.front.fields.get(key) == before[:at] + before[at + 1 :])


def set_in_mapping(source: Source, key: str, texts: dict[str, str]) -> Source:
    """Set some entries of a mapping that has at least one. Each keeps its place and its quotes."""
    place, before = find(source, key), source.front.fields.get(key)
    splices = []
    if place and isinstance(mapping := place.node, yaml.MappingNode) and mapping.value:
        nodes = {name.value: node for name, node in mapping.value}
        first = place.span(mapping.value[0][0])[0]
        gap = ", " if mapping.flow_style else f"\n{' ' * mapping.start_mark.column}"
        for name, text in texts.items():
            quote = getattr(nodes.get(name), "style", None)
            if re.fullmatch(r"\w+[:/-][\w./:-]*\w", text):  # an actor or a time
                written = f"{quote}{text}{quote}" if quote in ("'", '"') else text
            else:
                written = scalar(text)
            at = place.span(nodes[name]) if name in nodes else None
            splices.append(Splice(*at, written) if at else Splice(first, first, f"{name}: {written}{gap}"))
    changed = source.spliced(splices)
    return _checked(source, changed, key, isinstance(before, dict) and changed.front.fields.get(key) == before | texts)


def rename_item(source: Source, key: str, old: str, new: str) -> Source:
    wanted = [new if item == old else item for item in listed(source.front.fields, key)]
    place = find(source, key)
    if place is None or place.node is None:
        return set_list(source, key, wanted)
    whole = place.node
    nodes: list[yaml.Node] = whole.value if isinstance(whole, yaml.SequenceNode) else [whole]
    changed = source.spliced(Splice(*place.span(node), scalar(new)) for node in nodes if node.value == old)
    if list(listed(changed.front.fields, key)) != wanted:
        return set_list(source, key, wanted)
    return _checked(source, changed, key, True)


def remove(source: Source, key: str) -> Source:
    """Remove a key, and the frontmatter block too if that leaves it empty."""
    if (place := find(source, key)) is None:
        return source
    changed = source.spliced([Splice(place.start, place.end + 1, "")])
    if changed.text[: changed.front.end] == "---\n---\n" and not changed.body.lstrip().startswith("---"):
        changed = changed.spliced([Splice(0, changed.front.end, "")])
    return _checked(source, changed, key, key not in changed.front.fields)


def find(source: Source, key: str) -> Place | None:
    """The last top-level entry with this key, since that is the one that counts."""
    front, indent = source.text[: source.front.end], _indent(source)
    pattern = rf"""^{indent}["']?{re.escape(key)}["']?[^\S\n]*[:：]"""
    found = list(re.finditer(pattern, front, re.MULTILINE | re.IGNORECASE))
    if not found or key not in source.front.fields:
        return None
    start, value = found[-1].span()
    end = at = line_end(front, value)
    while at < len(front):
        line = front[at + 1 : line_end(front, at + 1)]
        at += len(line) + 1
        if line.strip() and not line.lstrip().startswith("#"):
            if not re.match(rf"{indent}(?:\s|-(?!--)|[\]}}])", line):
                break
            end = at
    try:
        mapping = yaml.compose(front[start:end], yaml.BaseLoader)
        ((_, node),) = mapping.value if mapping else []
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        node = None
    if isinstance(node, yaml.ScalarNode) and node.value != source.front.fields[key]:
        node = None  # it was read as what it plainly meant, not as YAML
    return Place(start, value, end, node)


def _pattern(value: Value) -> str:
    if not isinstance(value, str):
        return f"[{', '.join(map(_pattern, value))}]"
    if re.search(r'[\\"]', value) and value.isprintable():  # so that a pattern reads as it was given
        return "'{}'".format(value.replace("'", "''"))
    return value if value == "true" else scalar(value)


def _entry_splices(source: Source, place: Place, entry: yaml.MappingNode, name: str, value: Value) -> list[Splice]:
    def end(node: yaml.Node) -> int:
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:  # a block runs on to the next item
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return len(source.text[: place.span(node)[1]].rstrip())

    def after(node: yaml.Node) -> int:
        return end(node) if entry.flow_style else line_end(source.text, end(node))

    names, nodes = zip(*entry.value, strict=True)
    at = next((at for at, each in enumerate(names) if each.value == name), None)
    if at is None:
        gap = ", " if entry.flow_style else f"\n{' ' * names[0].start_mark.column}"
        return [Splice(after(nodes[-1]), after(nodes[-1]), f"{gap}{scalar(name)}: {_pattern(value)}")]
    start, node = place.span(names[at])[0], nodes[at]
    if not value and at == 0:  # the next key moves up to the dash
        return [Splice(start, place.span(following)[0], "") for following in names[1:2]]
    if not value:
        first = end(nodes[at - 1]) if entry.flow_style else source.text.rfind("\n", 0, start)
        return [Splice(first, after(node), "")]
    if isinstance(node, yaml.SequenceNode) and isinstance(value, list):
        old = [each.value for each in node.value]
        if len(old) == len(value):
            pairs = zip(node.value, value, strict=True)
            return [Splice(*place.span(each), _pattern(new)) for each, new in pairs if each.value != new]
        kept, added = [each for each in old if each in value], [each for each in value if each not in old]
        if kept and kept + added == value:
            return (_flow_splices if node.flow_style else _block_splices)(source, place, node.value, {*kept}, added)
    if node.value and not (isinstance(node, yaml.CollectionNode) and not node.flow_style):
        return [Splice(place.span(node)[0], end(node), _pattern(value))]
    colon = source.text.index(":", place.span(names[at])[1]) + 1
    return [Splice(colon, max(end(node), colon), f" {_pattern(value)}")]


def _replacement(source: Source, key: str, written: str) -> Splice:
    place = find(source, key)
    if place is None:
        if not source.front.end:
            return Splice(0, 0, f"---\n{key}: {written}\n---\n")
        closing = source.text.rfind("\n", 0, source.front.end - 1) + 1
        return Splice(closing, closing, f"{_indent(source)}{key}: {written}\n")
    if place.node is not None:
        start, end = place.span(place.node)
        if start < end and "\n" not in source.text[place.value : start]:
            return Splice(start, end, written)  # a comment after it stays
    return Splice(place.value, place.end, f" {written}")


def _as_one_string(source: Source, key: str, place: Place, items: Sequence[str]) -> Source | None:
    """Set a list that is written as `a, b` in that same style. None if the items cannot be written that way."""
    if not isinstance(place.node, yaml.ScalarNode) or place.node.style in ("|", ">"):
        return None
    quote, comma = place.node.style or "", re.search(r", *", place.node.value)
    joined = (comma[0] if comma else ", ").join(dict.fromkeys(items))
    changed = source.spliced([Splice(*place.span(place.node), f"{quote}{joined}{quote}")])
    is_valid = len(changed.front.faults) <= len(source.front.faults) and changed.front.fields.get(key) == joined
    return changed if is_valid and set(listed(changed.front.fields, key)) == set(items) else None


def _flow_splices(_: Source, place: Place, nodes: list[yaml.Node], kept: set[str], added: list[str]) -> list[Splice]:
    spans = [place.span(node) for node in nodes]
    last_kept = max(at for at, node in enumerate(nodes) if node.value in kept)
    splices = [Splice(spans[at][0], spans[at + 1][0], "") for at in range(last_kept) if nodes[at].value not in kept]
    return [*splices, Splice(spans[last_kept][1], spans[-1][1], "".join(f", {scalar(item)}" for item in added))]


def _block_splices(
    source: Source, place: Place, nodes: list[yaml.Node], kept: set[str], added: list[str]
) -> list[Splice]:
    text, splices = source.text, []
    for node in nodes:
        start, end = place.span(node)
        line_start, next_line = text.rfind("\n", 0, start) + 1, line_end(text, end) + 1
        if node.value not in kept:
            splices.append(Splice(line_start, next_line, ""))
    bullet = text[line_start:start]
    return [*splices, Splice(next_line, next_line, "".join(f"{bullet}{scalar(item)}\n" for item in added))]


def _checked(before: Source, after: Source, key: str, took_effect: bool) -> Source:
    def others(source: Source) -> dict[str, object]:
        return {name: value for name, value in source.front.fields.items() if name != key}

    no_worse = len(after.front.faults) <= len(before.front.faults)
    if took_effect and no_worse and others(before) == others(after) and before.body == after.body:
        return after
    fault = next((f"line {fault.line}: {fault.message}" for fault in before.front.faults), "")
    cause = fault or "it is not plain YAML with one key a line"
    raise CuecardError(
        f"{before.path}: `{key}` cannot be changed without disturbing the rest of the frontmatter ({cause}). "
        "Nothing was changed. Edit the file by hand."
    )


def _indent(source: Source) -> str:
    match = re.search(r"""^([ \t]*)["']?\w[^\n:]*:""", source.text[: source.front.end], re.MULTILINE)
    return match[1] if match else ""
