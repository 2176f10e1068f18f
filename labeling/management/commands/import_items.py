from typing import Any

from labeling.importing.items import import_items, items_in
from labeling.management.importing import ImportCommand
from scenarios.files import read_json


def _renamed(item: Any, field_by_key: dict[str, str]) -> Any:
    if not isinstance(item, dict):
        return item
    kept = {key: value for key, value in item.items() if key not in field_by_key}
    return kept | {field: item[key] for key, field in field_by_key.items() if key in item}


class Command(ImportCommand):
    help = "Imports items from a JSON file. Items that are stored already stay as they are."

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = self.scenario(options["id"])
        items = items_in(read_json(options["file"]))
        if options["map"] and isinstance(items, list):
            field_by_key = {key: "content" if field == "text" else field for field, key in options["map"]}
            items = [_renamed(item, field_by_key) for item in items]
        with self.warnings() as warnings:
            counts = import_items(scenario, items, warnings, dry_run=options["dry_run"]).counts()
        summary = "Items: {created} new, {replaced} replaced, {unchanged} unchanged.".format(**counts)
        self.report(summary, dry_run=options["dry_run"])
