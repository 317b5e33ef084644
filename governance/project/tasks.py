from governance.project.operating import vitals
from governance.runtime.tasks import task


@task("project.heartbeat", every=3)
def heartbeat() -> None:
    vitals.beat("worker", "scheduler")


@task("project.answer")
def answer() -> None:
    vitals.beat("worker")
