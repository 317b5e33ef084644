from django.apps import AppConfig


class ProjectConfig(AppConfig):
    name = "governance.project"

    def ready(self) -> None:
        from governance.project import celery  # noqa: F401  Wake-ups are published through its app.
        from governance.project.operating import checks  # noqa: F401
