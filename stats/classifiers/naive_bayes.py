"""Gaussian naive Bayes on several nested sets of features at once."""

import numpy as np

from ...runtime.kernels import compile_kernel

# scikit-learn's default: this share of the largest variance is added to every variance.
VAR_SMOOTHING = 1e-9


@compile_kernel(error_model="numpy", fastmath={"reassoc", "contract"})
def compute_log_odds(
    train: np.ndarray, labels: np.ndarray, test: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Compute `GaussianNB`'s positive-class log odds on `sizes[k]` columns, as [k, test row]."""
    rows, columns = train.shape
    count, mean, variance = np.zeros(2), np.zeros((2, columns)), np.zeros((2, columns))
    for row in range(rows):
        count[int(labels[row])] += 1
        for column in range(columns):
            mean[int(labels[row]), column] += train[row, column] - train[0, column]
    for label in range(2):
        for column in range(columns):
            mean[label, column] = mean[label, column] / count[label] + train[0, column]
    for row in range(rows):
        label = int(labels[row])
        for column in range(columns):
            variance[label, column] += (train[row, column] - mean[label, column]) ** 2 * (1 / count[label])

    odds = np.empty((len(sizes), len(test)))
    precision = np.empty((2, columns))
    share = count[1] / rows
    for index, size in enumerate(sizes):
        max_variance = 0.0
        for column in range(size):
            mean_difference = mean[1, column] - mean[0, column]
            within = share * variance[1, column] + (1 - share) * variance[0, column]
            max_variance = max(max_variance, within + share * (1 - share) * mean_difference**2)
        # With nothing but constant features, any variance leaves the odds at the prior.
        smoothing = VAR_SMOOTHING * max_variance if max_variance > 0 else 1.0
        offset = np.log(count[1] / count[0])
        for column in range(size):
            precision[0, column] = 1 / (variance[0, column] + smoothing)
            precision[1, column] = 1 / (variance[1, column] + smoothing)
            offset += np.log(precision[1, column] / precision[0, column]) / 2
        for row in range(len(test)):
            distance_difference = 0.0
            for column in range(size):
                from_negative = (test[row, column] - mean[0, column]) ** 2 * precision[0, column]
                distance_difference += (
                    from_negative - (test[row, column] - mean[1, column]) ** 2 * precision[1, column]
                )
            odds[index, row] = offset + distance_difference / 2
    return odds
