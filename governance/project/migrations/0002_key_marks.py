from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("project", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="KeyMark",
            fields=[
                ("purpose", models.TextField(primary_key=True, serialize=False)),
                ("digest", models.TextField()),
            ],
        ),
    ]
