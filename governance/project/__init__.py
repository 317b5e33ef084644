"""Where the layers are wired together: settings, URLs, the Celery app, the command line and the demo."""
