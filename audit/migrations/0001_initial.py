import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Log",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("size", models.BigIntegerField(default=0)),
                ("last_recorded_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("checked_at", models.DateTimeField()),
                ("size", models.BigIntegerField()),
                ("fault", models.TextField(blank=True)),
                ("log", models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="audit.log")),
            ],
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("height", models.SmallIntegerField()),
                ("position", models.BigIntegerField()),
                ("hash", models.CharField(max_length=64)),
                (
                    "log",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="audit.log"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("log", "height", "position"), name="one_node_a_place")]
            },
        ),
        migrations.CreateModel(
            name="StoredEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("index", models.BigIntegerField()),
                ("kind", models.CharField(max_length=64)),
                ("recorded_at", models.DateTimeField()),
                ("data", models.BinaryField()),
                ("leaf_hash", models.CharField(max_length=64)),
                (
                    "log",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="audit.log",
                    ),
                ),
            ],
            options={
                "db_table": "audit_entry",
                "indexes": [
                    models.Index(fields=["log", "recorded_at", "index"], name="entry_by_time"),
                    models.Index(fields=["log", "kind", "index"], name="entry_by_kind"),
                ],
                "constraints": [models.UniqueConstraint(fields=("log", "index"), name="one_entry_an_index")],
            },
        ),
    ]
