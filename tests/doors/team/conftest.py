from support.browser import chromium, page  # noqa: F401
from support.servers import postgres, running, server  # noqa: F401
