import pytest

from cuecard.index.embedder import Embedder


@pytest.fixture
def keyword_only(monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")


@pytest.fixture
def embedded(engineering, monkeypatch):
    """Every text that the real model is given once the example vault is indexed."""
    engineering.knowledge.index()
    texts, passage = [], Embedder.passage
    monkeypatch.setattr(Embedder, "passage", lambda self, text: texts.append(text) or passage(self, text))
    return texts
