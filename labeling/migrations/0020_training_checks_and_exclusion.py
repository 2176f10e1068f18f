from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labeling", "0019_first_size_of_a_sample"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="explanation",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="explanation"),
        ),
        migrations.AddField(
            model_name="item",
            name="is_check",
            field=models.BooleanField(db_default=False, default=False, verbose_name="check"),
        ),
        migrations.AddField(
            model_name="phase",
            name="attempts",
            field=models.PositiveIntegerField(blank=True, null=True, verbose_name="attempts"),
        ),
        migrations.AddField(
            model_name="phase",
            name="pass_mark",
            field=models.FloatField(blank=True, null=True, verbose_name="pass mark"),
        ),
        migrations.AddField(
            model_name="phase",
            name="rulings_released",
            field=models.BooleanField(db_default=False, default=False, verbose_name="rulings released"),
        ),
        migrations.AddField(
            model_name="phase",
            name="tolerance",
            field=models.FloatField(blank=True, null=True, verbose_name="tolerance"),
        ),
        migrations.AddField(
            model_name="rater",
            name="exclusion_reason",
            field=models.TextField(
                blank=True, db_default="", default="", verbose_name="reason for the exclusion"
            ),
        ),
        migrations.AddField(
            model_name="rater",
            name="is_excluded",
            field=models.BooleanField(db_default=False, default=False, verbose_name="excluded"),
        ),
        migrations.AddField(
            model_name="unit",
            name="explanation",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="explanation"),
        ),
        migrations.AddField(
            model_name="unit",
            name="ground_truth",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="phase",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("work", "Rating"),
                    ("training", "Training"),
                    ("development", "Development sample"),
                    ("test", "Test sample"),
                    ("corpus", "Corpus"),
                ],
                db_default="work",
                default="work",
                max_length=11,
                verbose_name="purpose",
            ),
        ),
    ]
