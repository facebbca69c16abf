"""Carry out `elmlab export`: write a model as an ONNX graph, and check that it predicts the same."""

from importlib.util import find_spec
from pathlib import Path

from elmlab.cli.destinations import check_output
from elmlab.cli.display import say
from elmlab.common.errors import InputError
from elmlab.common.files import atomic
from elmlab.common.waiting import waiting
from elmlab.models.format.model_file import read_model
from elmlab.models.model import TableModel
from elmlab.models.storing import to_onnx

_CHECKED_ROWS = 300
_MOST_AT_AN_EDGE = 2  # Of those rows, so many may lie between two experts or two leaves, and fall the other way.


def _checked(model: TableModel, graph: bytes) -> str:
    """Return a sentence on the agreement, or raise an InputError if there is none."""
    if not find_spec("onnxruntime"):
        return "It was not checked, since that needs ONNX Runtime: pip install onnxruntime"
    from elmlab.models.export.agreement import TOLERANCE, differences, made_up_rows

    n_agreeing = (differences(model, graph, made_up_rows(model, _CHECKED_ROWS)) <= TOLERANCE).sum()
    unit = "in each probability" if model.class_names_ else "of the predictions' standard deviation"
    finding = f"{n_agreeing} of {_CHECKED_ROWS} made-up rows agree with the model to {TOLERANCE:g} {unit}"
    if n_agreeing < _CHECKED_ROWS - _MOST_AT_AN_EDGE:
        raise InputError(f"In ONNX Runtime, only {finding}, so nothing was written. A fit with ridge=0 can do that.")
    return f"In ONNX Runtime, {finding}."


def export(model_path: Path, out: Path) -> None:
    if out.suffix.lower() != ".onnx":
        raise InputError(f"The name {out} must end in .onnx.")
    check_output(out, [model_path])
    with waiting("Exporting"):
        model = read_model(model_path)
        graph = to_onnx(model).SerializeToString()
        assert isinstance(model, TableModel)  # A forecaster has been refused.
        agreement = _checked(model, graph)
    with atomic(out) as temporary:
        temporary.write_bytes(graph)
    say(f"Wrote {out}, of {len(graph) / 1e3:,.0f} kB.", agreement)
