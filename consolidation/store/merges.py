"""What the merge stage has settled, and which claims stand for those that it took away."""

from collections.abc import Collection

from consolidation.store.database import Database
from consolidation.store.rows import AMONG, insert_rows, listing


def compared(db: Database, judge: str) -> set[str]:
    rows = db.execute("SELECT note FROM compared WHERE judge = ?", [judge]).fetchall()
    return {note for (note,) in rows}


def set_compared(db: Database, judge: str, notes: set[str]) -> None:
    """Any other note is compared anew when it next takes part."""
    known = compared(db, judge)
    if gone := known - notes:
        db.execute(f"DELETE FROM compared WHERE judge = ? AND note {AMONG}", [judge, listing(gone)])
    insert_rows(db, "compared", [{"note": note, "judge": judge} for note in notes - known])


def kept_apart(db: Database, judge: str) -> set[str]:
    rows = db.execute("SELECT pair FROM kept_apart WHERE judge = ?", [judge]).fetchall()
    return {pair for (pair,) in rows}


def keep_apart(db: Database, judge: str, pairs: Collection[str]) -> None:
    insert_rows(db, "kept_apart", [{"pair": pair, "judge": judge} for pair in pairs])


def add_heirs(db: Database, heirs: Collection[tuple[str, str, str]]) -> None:
    """Each is a merge's id, a claim that it removes, and the claim that stands for it."""
    rows = [{"change": change, "parent": parent, "heir": heir} for change, parent, heir in heirs]
    insert_rows(db, "merged_claims", rows)


def heirs(db: Database) -> list[tuple[str, str]]:
    """Each parent and its heir, in the order in which their merges were applied."""
    return db.execute(
        "SELECT parent, heir FROM merged_claims JOIN changes ON changes.id = change "
        "WHERE status = 'applied' ORDER BY applied_order, parent"
    ).fetchall()
