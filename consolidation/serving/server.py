"""The child process that is the Prefect server: `python -m ... SOCKET lasting|temporary`."""

import gc
import socket
import sys

from consolidation.serving.children import end_with_parent


def main(descriptor: str, kind: str) -> None:
    end_with_parent()
    import uvicorn
    from prefect.server.api.server import create_app

    from consolidation.serving.middleware import erasing, guarded, retrying

    app = guarded(erasing(retrying(create_app(ephemeral=kind == "temporary", final=True))))
    config = uvicorn.Config(app, log_level="warning", lifespan="on", timeout_graceful_shutdown=2)
    gc.freeze()  # No later collection walks the many objects of Prefect's modules.
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    main(*sys.argv[1:])
