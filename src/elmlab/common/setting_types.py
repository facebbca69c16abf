"""Define the types and limits of settings, as annotations that pydantic checks and writes into the config's schema.

Pydantic's own constraints would do, but every job imports a data set's settings, and none needs pydantic.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

T = TypeVar("T")

# As the context of a validation, it lifts the rules: limits guard a run, and stored results have had theirs.
ALREADY_RUN = object()


@dataclass(frozen=True, eq=False)
class Rule:
    """A condition on a value that already has the right type."""

    problem: Callable[[Any], str | None]  # what is wrong with a value, if anything
    json_schema: dict[str, Any]  # the same condition, for the schema

    def _check(self, value: Any, info: Any) -> Any:
        problem = None if info.context is ALREADY_RUN else self.problem(value)
        if problem:
            raise ValueError(problem)
        return value

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.with_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | self.json_schema


def at_least(minimum: int) -> Rule:
    def problem(value: float) -> str | None:
        return None if value >= minimum else f"{value!r} is impossible; the nearest valid value is {minimum}."

    return Rule(problem, {"minimum": minimum})


def at_most(maximum: int) -> Rule:
    def problem(value: float) -> str | None:
        return None if value <= maximum else f"{value!r} is more than the limit of {maximum:,}."

    return Rule(problem, {"maximum": maximum})


def above(bound: int) -> Rule:
    def problem(value: float) -> str | None:
        return None if value > bound else f"{value!r} is impossible; it must be above {bound}."

    return Rule(problem, {"exclusiveMinimum": bound})


def below(bound: int) -> Rule:
    def problem(value: float) -> str | None:
        return None if value < bound else f"{value!r} is impossible; it must be below {bound}."

    return Rule(problem, {"exclusiveMaximum": bound})


def matching(pattern: str, in_words: str) -> Rule:
    def problem(text: str) -> str | None:
        return None if re.search(pattern, text) else f"{text!r} is not {in_words}."

    return Rule(problem, {"pattern": pattern})


def _repeats(items: Sequence[Any]) -> str | None:
    # Items may be unhashable. As text, True also differs from 1, while the numbers 1 and 1.0 stay equal.
    distinct = {item if type(item) in (int, float) else repr(item) for item in items}
    return None if len(distinct) == len(items) else f"{items!r} has non-unique elements."


UNIQUE = Rule(_repeats, {"uniqueItems": True})
NOT_EMPTY = Rule(lambda items: None if items else "[] should be non-empty.", {"minItems": 1})


class _NotNull:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        nullable = handler(source)
        return nullable["schema"]


class _OrNull:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        nullable = handler(source)
        return core_schema.union_schema([nullable["schema"], core_schema.none_schema()])


# A config may state null, to switch off what an earlier layer set. Unlike with `T | None`, an error says so.
Nullable = Annotated[T | None, _OrNull()]
# None if the key is left out. A config cannot state None, so that a key whose value was forgotten is an error.
Omissible = Annotated[T | None, _NotNull()]
Choices = Annotated[list[T], NOT_EMPTY, UNIQUE]
Count = Annotated[int, at_least(1)]
