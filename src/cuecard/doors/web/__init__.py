"""The web pages. `note_pages.routes` serves any `Reader`; `app` adds the private pages of `cuecard ui`."""
