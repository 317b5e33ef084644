from django.core.cache import cache

from governance.ledger import clock
from governance.project.health import HEARTBEAT
from governance.runtime.tasks import task


@task("project.heartbeat", every=3)
def heartbeat() -> None:
    cache.set(HEARTBEAT, clock.now(), 10)
