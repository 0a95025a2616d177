"""Take from a prompt what a host or an editor has put round the user's own words."""

import re

_TAGS = (
    "cuecard|system-reminder|hook_context|session_context|task-notification|environment_context|user_instructions"
    r"|local-command-\w+|command-\w+|bash-std\w+|ide_\w+|attachments?|attached_files|additional_data|file_contents"
    "|code_selection|context|editorContext|reminderInstructions|user_shell_command"
)
# At the start of a line, or straight after another: elsewhere the user is talking about the tag.
_BLOCK = re.compile(rf"(?:^[ \t]*|(?<=>))<({_TAGS})(?:\s[^<>]{{0,2000}})?>.*?(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)
# To the last end line, since a pasted file may hold one too.
_GEMINI_FILES = re.compile(r"--- Content from referenced files ---(?:.*--- End of content ---|.*)", re.DOTALL)
_CODEX_EDITOR = re.compile(
    r"\A\s*# (?:Context from my IDE setup|Files mentioned by the user):.*^## My request(?: for Codex)?:",
    re.DOTALL | re.MULTILINE,
)


def typed(prompt: str) -> str:
    for wrapper in (_GEMINI_FILES, _CODEX_EDITOR, _BLOCK):
        prompt = wrapper.sub("", prompt)
    return prompt.strip()
