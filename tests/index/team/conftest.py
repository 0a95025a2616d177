from support.servers import postgres, running, server  # noqa: F401
