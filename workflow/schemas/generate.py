"""Write config.schema.yaml from the typed settings. An editor can check a config against it."""

from pathlib import Path
from typing import Any

import yaml
from pydantic.json_schema import GenerateJsonSchema

from elmlab.study.config.settings import ConfigSettings

SCHEMA = Path(__file__).with_name("config.schema.yaml")
_NOTICE = "# Written by `python workflow/schemas/generate.py` from elmlab/study/config/settings.py. Do not edit.\n"


class _Generator(GenerateJsonSchema):
    """Leaves out the titles, which repeat the keys, and the defaults that only stand for a key that is left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        described = super().default_schema(schema)
        if described.get("default") in (None, "", [], {}):
            described.pop("default", None)
        return described


def schema_text() -> str:
    schema = {"$schema": _Generator.schema_dialect} | ConfigSettings.model_json_schema(schema_generator=_Generator)
    return _NOTICE + yaml.safe_dump(schema, sort_keys=False, default_flow_style=None, width=120)


if __name__ == "__main__":
    SCHEMA.write_text(schema_text(), encoding="utf-8")
