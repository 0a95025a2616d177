"""What the default tools cost in each context."""

import json
from functools import cache


@cache
def tool_tokens() -> int:
    """The tokens that a host shows its model for the default tools: names, descriptions, schemas and instructions."""
    from cuecard.delivery import wording
    from cuecard.doors.mcp.core import TOOLS  # the SDK takes a second to import

    shown = {"name", "description", "input_schema"}
    definitions = [tool.definition.model_dump(include=shown) for tool in TOOLS.tools]
    return wording.tokens(json.dumps(definitions, separators=(",", ":")) + TOOLS.instructions)
