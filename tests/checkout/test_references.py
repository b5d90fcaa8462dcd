"""What code takes out of a claim, and what it finds each to be."""

import pytest

from consolidation.checkout.references import references_in

BODY = "".join(f"line_{number} = {number}\n" for number in range(20))


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Fees are in `src/fees.py:12` and lib/tax.rb.", ["path src/fees.py", "path lib/tax.rb"]),
        ("├── archive/   # old things", ["path archive/"]),
        ("Call `Store.open(path)` or loadAll().", ["name Store.open", "name loadAll"]),
        ("Set `MAX_ROWS=50` and pass --dry-run.", ["setting MAX_ROWS = 50", "name --dry-run"]),
        (
            "Run `pnpm --filter web lint`, not `pnpm install`.",
            ["command pnpm lint", "name --filter"],
        ),
        ("make check", ["command make check"]),
        ("It uses tokio v1.4 since 9fceb02.", ["commit 9fceb02", "version tokio 1.4"]),
        ("Ines likes tea and/or coffee, so make sure there is some.", []),
        ("See https://example.com/a/b.html for more.", []),
    ],
)
def test_a_claim_gives_up_what_a_checkout_might_hold(claim, expected):
    assert [f"{r.kind} {r}" for r in references_in(claim)] == expected


@pytest.fixture
def table(repo, inspect):
    def resolve(claim):
        (reference,) = references_in(claim)
        found = inspect().resolve(reference)
        return str(found.state), found.now, found.commit and found.commit.id

    return resolve


def test_a_path_is_followed_through_every_move_to_the_commit_that_took_it_away(repo, table):
    repo.commit({"src/a/fees.py": BODY, "src/a/tax.py": "RATE = 2\n", "old.txt": "x\n"})
    moved = repo.move("src/a", "src/b")
    repo.move("src/b/fees.py", "src/b/charges.py")
    deleted = repo.commit({"old.txt": None})
    edited = repo.commit({"src/b/tax.py": "RATE = 3\n"})
    assert table("`src/a/fees.py`") == ("renamed", "src/b/charges.py", moved)
    assert table("`a/tax.py`") == ("renamed", "src/b/tax.py", moved)
    assert table("`old.txt`") == ("missing", "old.txt", deleted)
    assert table("`b/tax.py`") == ("changed", "src/b/tax.py", edited)
    assert table("`src/b/`") == ("exists", "src/b", None)
    assert table("`src/never.py`") == ("missing", "", None)


def test_a_folder_is_renamed_only_if_its_files_went_to_one_place(repo, table):
    repo.commit({f"{d}/{n}.py": f"{d}{n}\n" * 9 for d in ("whole", "split") for n in "ab"})
    moved = repo.move("whole", "lib/whole2")
    repo.write({"x/a.py": "splita\n" * 9, "y/b.py": "splitb\n" * 9})
    split = repo.commit({"split": None})
    assert table("`whole/`") == ("renamed", "lib/whole2", moved)
    assert table("`split/`") == ("missing", "split", split)


def test_a_file_that_moved_back_exists(repo, table):
    repo.commit({"a/x.py": BODY})
    repo.move("a/x.py", "b/x.py")
    repo.move("b/x.py", "a/x.py")
    assert table("`a/x.py`") == ("exists", "a/x.py", None)


def test_a_name_is_renamed_only_by_the_line_that_replaced_it(repo, table):
    code = "def load_all(db):\n    pass\ndef drop_all(db, hard):\n    pass\nMAX_ROWS = 50\n"
    repo.commit({"db.py": code, "README.md": "Call load_all and drop_all.\n"})
    new = "def fetch_all(db):\n    pass\n# drop_all is no more\nMAX_ROWS = 80\n"
    commit = repo.commit({"db.py": new})
    assert table("`load_all()`") == ("renamed", "fetch_all", commit)
    assert table("`drop_all`") == ("missing", "", commit)
    assert table("`MAX_ROWS = 50`") == ("changed", "", commit)
    assert table("`db.fetch_all`") == ("exists", "", None)
    assert table("`load`") == ("missing", "", None)


def test_tasks_versions_and_commits_are_resolved_in_their_own_files(repo, table):
    package = '{\n"scripts": {\n%s"test": "x"\n},\n"dependencies": {\n"react": "^%s"\n}\n}\n'
    files = {"Makefile": "check: build\n\ttrue\n", "lint.js": "lint()\n"}
    first = repo.commit(files | {"package.json": package % ('"lint": "y",\n', "18.2.0")})
    second = repo.commit({"package.json": package % ("", "19.0.0")})
    assert table("`npm run lint`") == ("missing", "", second)
    assert table("`pnpm test`") == table("`make check`") == ("exists", "", None)
    assert table("react 18.2") == ("changed", "", second)
    assert table(f"In {first[:12]}.") == ("exists", "", first)
    assert table("In abc1234.") == ("unknown", "", None)


def test_what_the_checkout_cannot_show_is_not_missing(repo, table):
    repo.commit({".gitignore": "dist/\n", "a.py": "x = 1\n", "b.py": "y = 1\n"})
    repo.git("checkout", "-qb", "feature")
    repo.commit({"src/new.py": "def on_branch():\n    pass\n"})
    repo.git("checkout", "-q", "main")
    repo.write({"notes/draft.py": "", "a.py": "not_committed = 1\n"})
    unseen = ["dist/app.js", "notes/draft.py", "src/new.py", "on_branch", "not_committed", "../x/y"]
    assert {table(f"`{name}`")[0] for name in unseen} == {"unknown"}


def test_an_old_branch_does_not_hide_a_later_removal(repo, table):
    repo.commit({"a.py": "x = 1\n"})
    repo.git("checkout", "-qb", "squashed")
    repo.commit({"b.py": "def old_name(a, b):\n    pass\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"b.py": "def old_name(a, b):\n    pass\n"})
    removed = repo.commit({"b.py": None})
    assert table("`old_name`") == ("missing", "", removed)


def test_a_name_with_two_equally_likely_successors_is_not_taken_for_renamed(repo, table):
    repo.commit({"a.py": "import old_codec\n" + BODY})
    repo.commit({"a.py": "import new_codec\nimport big_number\n" + BODY})
    assert table("It uses `old_codec`.")[0] == "missing"
