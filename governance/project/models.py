from django.db import models


class KeyMark(models.Model):
    """A digest of the newest key for one purpose, by which a process knows that it has the right key file."""

    purpose = models.TextField(primary_key=True)
    digest = models.TextField()
