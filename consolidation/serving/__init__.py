"""Start and stop the processes of `dream serve`."""
