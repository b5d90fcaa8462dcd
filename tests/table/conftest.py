import os
import uuid

import pytest
import sqlalchemy as sa

from tests.support.application import Application


@pytest.fixture
def sqlite(tmp_path):
    return Application(tmp_path, f"sqlite:///{tmp_path / 'app.db'}")


@pytest.fixture
def postgres(tmp_path, monkeypatch):
    """A schema of its own in the test server, with the password in the environment."""
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        pytest.skip("TEST_POSTGRES_URL names no PostgreSQL. `.ci/postgres` starts one.")
    url, schema = sa.make_url(server), f"test_{uuid.uuid4().hex}"
    monkeypatch.setenv("PGPASSWORD", url.password)
    url = url._replace(password=None).update_query_dict({"options": f"-csearch_path={schema}"})
    app = Application(tmp_path, url.render_as_string())
    app.sql(f"CREATE SCHEMA {schema}")
    return app


@pytest.fixture(params=["sqlite", "postgres"])
def app(request):
    return request.getfixturevalue(request.param)
