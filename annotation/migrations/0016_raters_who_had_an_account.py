from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0015_how_tasks_were_assigned")]

    operations = [
        migrations.RemoveField(model_name="task", name="is_drawn"),
        migrations.AddField(model_name="rater", name="had_account", field=models.BooleanField(default=False)),
    ]
