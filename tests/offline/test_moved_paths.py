"""A path is rewritten when a tool or the user says where it went, and only then."""

import pytest

OLD, NEW = "lib/tax/rates.rb", "app/pricing/vat.rb"
NOTE = f"vat-table: The VAT table is built in `{OLD}`. It is cached at boot."
MOVED = f"The VAT table is built in `{NEW}`. It is cached at boot."


@pytest.mark.parametrize(
    "words",
    [
        "{old} has moved to {new}",
        "Heads up: I moved `{old}` to `{new}` yesterday. Please update your notes.",
        "FYI we renamed {old} to {new}, can you check the imports?",
        "{old} is now {new}",
        "{old} now lives at {new}.",
        "{old} lives in {new} these days",
        "{old} -> {new}",
        "It's {new} now, not {old}.",
        "{old} is gone. It's at {new} now.",
        "use {new} instead of {old} from now on",
        "{new} is the new home of {old}",
        "{new} replaces {old}",
        "What used to be {old} is {new} after the refactor.",
        "The VAT table moved from {old} to {new}.",
        "The VAT table is no longer in {old}; it is in {new}.",
        "{old} doesn't exist anymore, look in {new}",
        "We relocated {old} to {new} last week, so the old path is gone.",
        "Note that {old} was moved. The new location is {new}.",
        "I've put {old} under {new} now",
        "quick correction, the file at {old} got moved over to {new} in the cleanup",
        "We reorganised the repo: {old} is now at {new}. Also, please run the linter.",
        "I moved {old} to {new} this week.",
        "Don't look in {old} any more, that code is in {new}.",
        "{old} has moved to {new}, in case you need it.",
        "If you're looking for {old}, it moved to {new}.",
        "Did I mention that {old} moved to {new}? It did.\n{old} is at {new} now.",
        "rates.rb moved to {new}",
        "The VAT table is built in {new} now.",
    ],
)
def test_the_users_word_that_a_path_moved_rewrites_it(verdict, words):
    assert verdict(NOTE, words.format(old=OLD, new=NEW), branch="feature/x") == MOVED


@pytest.mark.parametrize(
    "words",
    [
        "Should we move {old} to {new}?",
        "maybe {old} could move to {new} one day",
        "I copied {old} to {new}",
        "{old} now imports {new}",
        "{old} is now called from {new}",
        "We moved {new} to {old}",
        "{old} has not moved to {new}",
        "we will move {old} to {new} next sprint",
        "move {old} to {new}",
        "I moved the rounding helper from {old} to {new}",
        "the specs for {old} are now in {new}",
        "I changed {old} and {new}",
        "the bug is in {new}, not {old}",
        "I moved {old} to {new} on my branch",
        "assistant: {old} has moved to {new}.",
        "web: {old} has moved to {new}.",
    ],
)
def test_other_talk_of_two_paths_edits_nothing(verdict, words):
    assert verdict(NOTE, words.format(old=OLD, new=NEW)) in ("same", "flag", "support")


@pytest.mark.parametrize(
    "turn",
    [
        (f"git mv {OLD} {NEW}", ""),
        ("git status --short", f"R  {OLD} -> {NEW}"),
        ("git status", f"Changes:\n\trenamed:    {OLD} -> {NEW}"),
        ("git pull", f" rename {OLD} => {NEW} (97%)"),
        ("git diff -M HEAD~", f"similarity index 99%\nrename from {OLD}\nrename to {NEW}"),
    ],
)
def test_a_rename_in_tool_output_rewrites_on_main_and_flags_on_a_side_branch(verdict, turn):
    assert verdict(NOTE, turn) == MOVED
    assert verdict(NOTE, turn, branch="spike/layout") == "flag"


def test_a_moved_folder_takes_its_files_along(verdict):
    assert "`lib/levies/rates.rb`" in verdict(NOTE, ("git mv lib/tax lib/levies", ""))


def test_a_path_that_moved_twice_ends_at_its_last_place(verdict):
    first, second = (f"git mv {OLD} lib/rates.rb", ""), (f"git mv lib/rates.rb {NEW}", "")
    assert verdict(NOTE, first, second) == MOVED


def test_a_path_that_moved_back_is_left_alone(verdict):
    assert verdict(NOTE, (f"mv {OLD} {NEW}", ""), (f"mv {NEW} {OLD}", "")) == "same"


@pytest.mark.parametrize(
    "turn", [(f"mv {OLD} {OLD}.bak", ""), (f"git mv {OLD} {NEW}", "!fatal: bad source")]
)
def test_a_backup_or_a_failed_move_is_no_move(verdict, turn):
    assert verdict(NOTE, turn) == "same"


def test_a_missing_path_is_rewritten_when_its_namesake_is_found(verdict):
    missing = (f"cat {OLD}", f"!cat: {OLD}: No such file or directory")
    assert verdict(NOTE, missing) == "same"
    assert "`app/tax/rates.rb`" in verdict(NOTE, missing, ("fd rates", "app/tax/rates.rb"))


@pytest.mark.parametrize(
    ("words", "path"),
    [(f"{OLD} has moved to {NEW}", NEW), ("lib/tax/ has moved to app/tax/", "app/tax/rates.rb")],
)
def test_a_path_that_wraps_inside_its_backticks_is_rewritten_whole(verdict, words, path):
    assert verdict(NOTE.replace("tax/", "tax/\n"), words) == MOVED.replace(NEW, path)
