import pytest

from consolidation.search import model


@pytest.fixture
def plain(scope):
    """The scope, searched by keyword alone."""
    return scope.with_options(meaning=False)


@pytest.fixture
def encoded(with_model, monkeypatch):
    """Every text that the real model is given."""
    texts, encode = [], model.encode
    monkeypatch.setattr(model, "encode", lambda batch: texts.extend(batch) or encode(batch))
    return texts
