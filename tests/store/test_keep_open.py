from concurrent.futures import ThreadPoolExecutor

from consolidation.store.database import keep_open, open_store, purge_store


def wordings(scope):
    with open_store(scope) as db:
        return db.execute("FROM wordings").fetchall()


def test_a_store_that_is_kept_open_does_not_shut_others_out_until_the_night_ends(scope):
    with keep_open(scope), ThreadPoolExecutor() as other:
        with open_store(scope) as db:
            db.execute("INSERT INTO wordings VALUES ('k', 'kept')")
        assert other.submit(wordings, scope).result(timeout=120) == [("k", "kept")]
        assert wordings(scope) == [("k", "kept")]


def test_a_write_after_a_purge_reaches_the_new_file(scope):
    with keep_open(scope):
        purge_store(scope)
        with open_store(scope) as db:
            db.execute("INSERT INTO wordings VALUES ('k', 'kept')")
    assert wordings(scope) == [("k", "kept")]
