from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labeling", "0016_draft_of_a_codebook"),
        ("scenarios", "0007_scale_gold"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="awaits_draw",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="draw_order",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="phase",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("work", "Rating"),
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
        migrations.AddField(
            model_name="phase",
            name="seed",
            field=models.PositiveBigIntegerField(blank=True, null=True, verbose_name="seed"),
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.UniqueConstraint(
                condition=models.Q(("purpose__in", ["test", "corpus"])),
                fields=("scenario", "purpose"),
                name="one_test_phase_and_one_corpus",
            ),
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("purpose", "corpus"), _negated=True), ("state", "locked"), _connector="OR"
                ),
                name="corpus_is_locked",
            ),
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("purpose__in", ["development", "test", "corpus"]), _negated=True),
                    ("copilot", False),
                    _connector="OR",
                ),
                name="no_copilot_in_samples_or_corpus",
            ),
        ),
    ]
