from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class ExecutionConfig(AppConfig):
    name = "governance.execution"

    def ready(self) -> None:
        autodiscover_modules("builtin_acts")
