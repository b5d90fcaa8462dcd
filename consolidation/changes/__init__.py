"""The change log: propose, apply and undo. The only writer of memory folders."""
