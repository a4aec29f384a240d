"""A Dask scheduler and two workers that only this machine can reach: `make cluster`."""

import argparse
import signal
from contextlib import suppress
from threading import Event

from distributed import LocalCluster

from itemrec_assets.project.compute import machine_cores, machine_memory

LOOPBACK = "127.0.0.1"
WORKERS = 2
# Ctrl-C reaches the workers too. They leave it to this process, which stops them in good order.
DEAF = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


def local_cluster(port: int = 0) -> LocalCluster:
    """The workers share the cores and half of the memory. Port 0 is any that is free."""
    return LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=max(1, machine_cores() // WORKERS),
        memory_limit=machine_memory() // 2 // WORKERS,
        host=LOOPBACK,
        scheduler_port=port,
        # Each part serves its health over HTTP even with no dashboard, by default to all comers.
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        preload=[DEAF],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8786)
    port = parser.parse_args().port
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell's background job starts deaf to SIGINT
        signal.signal(stop, signal.default_int_handler)
    try:
        cluster = local_cluster(port)
    except RuntimeError as error:
        raise SystemExit(f"{error} If port {port} is in use, choose another.") from None
    with cluster, suppress(KeyboardInterrupt):
        print(
            f"A scheduler and {WORKERS} workers are running, until Ctrl-C. In itemrec.toml, set\n\n"
            f'[compute]\nscheduler = "{cluster.scheduler_address}"',
            flush=True,
        )
        Event().wait()


if __name__ == "__main__":
    main()
