from django.db import migrations


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.RunSQL(
            "CREATE UNLOGGED TABLE gate_requests (agent_id bigint PRIMARY KEY, since timestamptz NOT NULL, count integer NOT NULL)",
            "DROP TABLE gate_requests",
        )
    ]
