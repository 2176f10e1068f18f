import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("copilot", "0006_state_is_the_runs"),
        ("labeling", "0017_purposes"),
        ("scenarios", "0007_scale_gold"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="version",
            name="version_number_once",
        ),
        migrations.RemoveConstraint(
            model_name="version",
            name="one_current_version",
        ),
        migrations.AddField(
            model_name="connection",
            name="owner",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="connections",
                to=settings.AUTH_USER_MODEL,
                verbose_name="owner",
            ),
        ),
        migrations.AddField(
            model_name="connection",
            name="price_in",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="price per million input tokens",
            ),
        ),
        migrations.AddField(
            model_name="connection",
            name="price_out",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="price per million output tokens",
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="chosen_model",
            field=models.CharField(
                blank=True, db_default="", default="", max_length=255, verbose_name="chosen model"
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="examples",
            field=models.PositiveIntegerField(db_default=0, default=0, verbose_name="examples"),
        ),
        migrations.AddField(
            model_name="prompt",
            name="is_chosen",
            field=models.BooleanField(db_default=False, default=False, verbose_name="chosen"),
        ),
        migrations.AddField(
            model_name="prompt",
            name="temperature",
            field=models.FloatField(blank=True, null=True, verbose_name="temperature"),
        ),
        migrations.AddField(
            model_name="run",
            name="phase",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="labeling.phase",
                verbose_name="phase",
            ),
        ),
        migrations.AddConstraint(
            model_name="prompt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_chosen", True)), fields=("scenario",), name="one_chosen_prompt"
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                fields=("prompt", "name", "number"), name="version_number_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_current", True)),
                fields=("prompt", "name"),
                name="one_current_version",
            ),
        ),
    ]
