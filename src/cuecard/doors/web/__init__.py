"""Pages for people. `reading.routes` serves any `Reader`; `app` adds the private pages of `cuecard ui`."""
