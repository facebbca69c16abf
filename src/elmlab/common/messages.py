"""A message can recommend one of the reader's options, which the command and Python spell differently."""

from typing import NamedTuple, Self


class Option(NamedTuple):
    """An option names a setting of the reader, and perhaps its value, for a message to recommend."""

    name: str  # with underscores
    value: str | int | None = None
    is_joined: bool = False  # It is written --missing=-999, since the value may start with a dash.

    @property
    def as_flag(self) -> str:
        flag = f"--{self.name.replace('_', '-')}"
        if self.value is None:
            return flag
        return f"{flag}={self.value}" if self.is_joined else f"{flag} {self.value!r}"

    @property
    def as_keyword(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


DROP = Option("drop")


class Message(str):
    """A message is a string in the command's wording. It keeps its parts, so that Python can respell the options."""

    parts: list[str | Option]

    def __new__(cls, *parts: str | Option) -> Self:
        flat = [inner for part in parts for inner in getattr(part, "parts", [part])]
        message = super().__new__(cls, "".join(part.as_flag if isinstance(part, Option) else part for part in flat))
        message.parts = flat
        return message

    def in_python(self, of_frame: bool) -> str:
        """Return the message with keywords. A DataFrame takes none, so its message says what takes their place."""
        text = "".join(part.as_keyword if isinstance(part, Option) else part for part in self.parts)
        names = {part.name for part in self.parts if isinstance(part, Option)} - {DROP.name} if of_frame else set()
        if names - {"categorical"}:
            text += " The options are those of elmlab.read_table."
        return text + (" In a DataFrame, the dtype 'category' keeps a column text." if "categorical" in names else "")
