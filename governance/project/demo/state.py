"""What the demo keeps between starts: its sample secrets, and its world's ports."""

import json
import secrets
import socket
from dataclasses import asdict, dataclass, field
from typing import Self

from governance.runtime import home


def _new_secrets() -> dict[str, str]:
    return {
        "SAMPLE_PASSWORD": f"sample-{secrets.token_hex(4)}",
        "SAMPLE_KEY": f"hr_sample_{secrets.token_hex(16)}",
        "SAMPLE_SECRET": f"whsec_{secrets.token_hex(16)}",
    }


def _free_port(preferred: int) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


@dataclass
class DemoState:
    secrets: dict[str, str] = field(default_factory=_new_secrets)
    http_port: int = 0
    smtp_port: int = 0

    @classmethod
    def load(cls) -> Self:
        file = home.folder("demo") / "state.json"
        return cls(**json.loads(file.read_text())) if file.exists() else cls()

    def choose_ports(self) -> None:
        self.http_port, self.smtp_port = _free_port(self.http_port), _free_port(self.smtp_port)
        (home.folder("demo") / "state.json").write_text(json.dumps(asdict(self)))

    @property
    def world_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}"
