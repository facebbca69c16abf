"""Give everything that users store one state, for pickles and model files alike, and one way to restore it."""

from typing import Any

from sklearn.base import BaseEstimator

from elmlab.common.container import FORMAT_VERSIONS
from elmlab.common.errors import InputError
from elmlab.common.records import from_plain, to_plain

VERSION_KEY = "_format_version"  # in a stored state
_VERSION = FORMAT_VERSIONS["model"]


def _import_frozen_records() -> None:
    import elmlab.migrations.frozen  # noqa: F401 - The import declares them.


class Stored:
    """An object of this kind is stored as plain data with a format version. An older state is migrated on loading."""

    # What `_derive` sets. It is not stored, so it can change between releases.
    _derived_attributes: tuple[str, ...] = ()

    def _derive(self) -> None:
        """Compute from a restored state what is not stored."""

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in self._derived_attributes}
        return to_plain(kept) | {VERSION_KEY: _VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop(VERSION_KEY, 0)
        if version > _VERSION:
            raise InputError(
                f"This {type(self).__name__} was stored in format version {version}, newer than this elmlab reads "
                f"({_VERSION}). Upgrade elmlab."
            )
        if version < _VERSION:
            from elmlab.migrations.states import upgraded_state

            state = upgraded_state(type(self), state)
        vars(self).update(from_plain(state, _import_frozen_records))
        self._derive()


def restored(stored_class: Any, state: dict[str, Any]) -> Any:
    """Return an object of the class, from a state of today's format."""
    instance = stored_class.__new__(stored_class)
    instance.__setstate__(state | {VERSION_KEY: _VERSION})
    return instance


class StoredEstimator(Stored, BaseEstimator):
    """All of elmlab's estimators derive from this."""
