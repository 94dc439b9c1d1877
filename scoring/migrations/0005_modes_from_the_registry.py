from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("scoring", "0004_batches_and_effort")]
    operations = [migrations.AlterField(model_name="judge", name="mode", field=models.CharField(max_length=10))]
