"""Opens the machines that a command measures on. Dask is an extra, so it is imported only for `--cluster`."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from typing import Any

from pixtrack.asvlink.project import Project
from pixtrack.cluster import relay
from pixtrack.cluster.coordinator import Coordinator
from pixtrack.cluster.project_copy import ProjectCopy
from pixtrack.cluster.tasks import Host, Machines, ThisMachine
from pixtrack.errors import TrackerError
from pixtrack.storage.ledger import stored_costs

LOCAL = "local"
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10


@contextlib.contextmanager
def machines_for(host: Host, address: str | None) -> Iterator[Machines]:
    """Those of the Dask scheduler at `address`, or else `host` itself. On leaving, the remote work stops."""
    if not address:
        yield ThisMachine(host)
        return
    project, say = host.project, host.progress.say
    copy = ProjectCopy.of(project, project.environment(host.env_names).name, host.upgrade)
    with _client(address, project) as client:
        from pixtrack.cluster.dask_pool import DaskPool

        with contextlib.closing(DaskPool(client, project.repo_dir, copy, say)) as pool:
            say(f"Preparing {copy.environment} on {', '.join(machine.name for machine in pool.machines)}")
            yield Coordinator(pool, stored_costs(project.results_dir), (copy.identity, relay.source_digest()))


@contextlib.contextmanager
def _client(address: str, project: Project) -> Iterator[Any]:
    try:
        import distributed
    except ModuleNotFoundError:
        raise TrackerError('--cluster needs Dask. In the clone of pixprep, run: pip install ".[cluster]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # What matters of its log is reported as an error.
    with contextlib.ExitStack() as stack:
        target = stack.enter_context(_local_cluster(project)) if address == LOCAL else address
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)  # such as NumPy's
                client = distributed.Client(target, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise TrackerError(f"cannot connect to a Dask scheduler at {address}: {error}") from error
        stack.callback(client.close)
        yield client


def _local_cluster(project: Project) -> Any:
    """One worker, since a machine measures one thing at a time."""
    import distributed

    return distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        memory_limit=0,
        protocol="tcp://",
        host=_LOOPBACK,
        scheduler_port=0,
        dashboard_address=f"{_LOOPBACK}:0",
        worker_dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(project.cache_dir / "cluster"),
        silence_logs=logging.CRITICAL,
    )
