"""What a study records of a classifier's test predictions, beside its row."""

import numpy as np

from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.study.samples import Sample

_BINS = 10  # of the reliability diagram


def record_classes(sample: Sample, predictions: np.ndarray, row: Row, output: JobOutput, saves_each: bool) -> None:
    test, names = sample.test, np.array(sample.test.classes)
    labels, probabilities = predictions[:, 0].astype(int), predictions[:, 1:]
    (true, predicted), counts = np.unique([test.y, labels], axis=1, return_counts=True)
    output.add_table("confusion", run=row.run, true_class=names[true], predicted_class=names[predicted], rows=counts)
    if (unseen := np.setdiff1d(test.y, sample.train.y)).size:
        output.add_table("unseen_classes", run=row.run, true_class=names[unseen])
    if np.isfinite(probabilities).all():
        # Of two classes, the second's probability; of more, that of the likeliest.
        judged = np.ones(len(labels), int) if len(names) == 2 else probabilities.argmax(axis=1)
        stated = probabilities[np.arange(len(labels)), judged]
        bins = np.clip(stated * _BINS, 0, _BINS - 1).astype(int)
        sums = {"rows": None, "probability_sum": stated, "hits": judged == test.y}
        totals = {name: np.bincount(bins, values, _BINS) for name, values in sums.items()}
        output.add_table("reliability", run=row.run, bin=np.arange(_BINS), **totals)
    if saves_each:
        each = {f"probability_{name}": own for name, own in zip(names, probabilities.T, strict=True)}
        output.add_predictions(row, test.row_numbers, names[test.y], names[labels], **each)
