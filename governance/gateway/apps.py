from django.apps import AppConfig


class GatewayConfig(AppConfig):
    name = "governance.gateway"

    def ready(self) -> None:
        from governance.effectors import mcp
        from governance.gateway import drift

        mcp.INSPECTIONS.append(drift.inspect)
