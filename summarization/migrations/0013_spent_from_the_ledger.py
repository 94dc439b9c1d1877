from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("summarization", "0012_counts_of_earlier_calls")]

    operations = [
        migrations.RemoveField(model_name="batch", name="base_url"),
        migrations.RemoveField(
            model_name="run",
            name="reserved",
        ),
        migrations.RemoveField(
            model_name="run",
            name="spent",
        ),
    ]
