"""Record a classifier's test predictions in side tables, such as the confusion matrix, beside its result row."""

import numpy as np

from elmlab.evaluation.class_metrics import reliability_bins
from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.study.samples import Sample


def record_classes(sample: Sample, predictions: np.ndarray, row: Row, output: JobOutput, saves_each: bool) -> None:
    test, names = sample.test, np.array(sample.test.classes)
    labels, probabilities = predictions[:, 0].astype(int), predictions[:, 1:]
    (true, predicted), counts = np.unique([test.y, labels], axis=1, return_counts=True)
    output.add_table("confusion", run=row.run, true_class=names[true], predicted_class=names[predicted], rows=counts)
    if (unseen := np.setdiff1d(test.y, sample.train.y)).size:
        output.add_table("unseen_classes", run=row.run, true_class=names[unseen])
    if np.isfinite(probabilities).all():
        output.add_table("reliability", run=row.run, **reliability_bins(test.y, probabilities, test.weights))
    if saves_each:
        each = {f"probability_{name}": own for name, own in zip(names, probabilities.T, strict=True)}
        output.add_predictions(row, test.row_numbers, names[test.y], names[labels], **each)
