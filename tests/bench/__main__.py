"""`bin/handrail bench NAME` starts here, once the services are up."""

import os
import sys
from importlib import import_module

from governance.project.database import database

os.environ.update(HANDRAIL_PRIVATE_HOSTS="127.0.0.1,localhost", HANDRAIL_OUTBOUND="open")
del sys.argv[0]
with database():
    import_module(f"tests.bench.{sys.argv[0]}").main()
