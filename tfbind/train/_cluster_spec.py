"""ClusterSpec: the addresses of a cluster's tasks, by job."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfbind._native import protos


def _tasks(job: str, tasks: Any) -> dict[int, str]:
    if not isinstance(tasks, (list, tuple, Mapping)):
        raise TypeError(f"The job {job!r} needs a list of addresses, or a dict by index, but has {tasks!r}.")
    found = dict(tasks) if isinstance(tasks, Mapping) else dict(enumerate(tasks))
    for index, address in found.items():
        if not isinstance(index, int) or not isinstance(address, (str, bytes)):
            raise TypeError(
                f"A task of {job!r} needs an integer index and a text address, not {index!r} and {address!r}."
            )
    return {at: text.decode() if isinstance(text, bytes) else text for at, text in sorted(found.items())}


class ClusterSpec:
    """A cluster, from a dict such as `{"worker": ["host:port", ...]}`, a ClusterDef or a spec."""

    def __init__(self, cluster: Any) -> None:
        if isinstance(cluster, ClusterSpec):
            cluster = cluster._jobs
        elif type(cluster).__name__ == "ClusterDef":
            cluster = {job.name: job.tasks for job in cluster.job}
        elif not isinstance(cluster, dict):
            raise TypeError(f"`cluster` must be a dict of jobs, a ClusterDef or a spec, but got {cluster!r}.")
        self._jobs: dict[str, dict[int, str]] = {job: _tasks(job, tasks) for job, tasks in cluster.items()}

    @property
    def jobs(self) -> list[str]:
        """The names of the jobs."""
        return list(self._jobs)

    def _job(self, name: str) -> dict[int, str]:
        if name not in self._jobs:
            raise ValueError(f"The cluster has no job {name!r}, only {self.jobs}.")
        return self._jobs[name]

    def num_tasks(self, job_name: str) -> int:
        """How many tasks a job has."""
        return len(self._job(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        """The indices of a job's tasks, in order."""
        return list(self._job(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        """The "host:port" of one task."""
        tasks = self._job(job_name)
        if task_index not in tasks:
            raise ValueError(f"The job {job_name!r} has no task {task_index!r}, only {list(tasks)}.")
        return tasks[task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """A job's addresses by index, with None where an index has no task."""
        tasks = self._job(job_name)
        return [tasks.get(at) for at in range(max(tasks, default=-1) + 1)]

    def as_dict(self) -> dict[str, Any]:
        """Each job's addresses: a list if its indices count up from 0, and else a dict."""
        return {
            job: list(tasks.values()) if tasks and list(tasks) == list(range(len(tasks))) else dict(tasks)
            for job, tasks in self._jobs.items()
        }

    def as_cluster_def(self) -> Any:
        """The ClusterDef proto."""
        return protos.ClusterDef(job=[{"name": job, "tasks": self._jobs[job]} for job in sorted(self._jobs)])

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return self._jobs == (other._jobs if isinstance(other, ClusterSpec) else other)

    def __repr__(self) -> str:
        return f"ClusterSpec({dict(sorted(self.as_dict().items()))})"
