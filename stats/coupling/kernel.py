"""The within-session least-squares fits, compiled. Every pair of signals has its own missing rows."""

import numpy as np

from ...runtime.kernels import compile_kernel

# A session gets its optional terms if this many residual degrees of freedom remain with them.
MIN_DF_WITH_OPTIONAL_TERMS = 3
# A column with less than this share of its sum of squares left is collinear with the earlier ones.
_COLLINEARITY_TOLERANCE = 1e-8
_MIN_SUM_OF_SQUARES = 1e-12


@compile_kernel(error_model="numpy")
def fit_session(
    predictors: np.ndarray, responses: np.ndarray, required: np.ndarray, optional: np.ndarray, out: np.ndarray
) -> None:
    """Regress each response on each predictor at each lag.

    `predictors` is [signal, lag - 1, row] and `responses` is [signal, lag, row], both centred, so that
    a missing earlier value counts as 0. `required` and `optional` are [term, row]. `out` is
    [predictor, response, lag - 1, statistic], with the slope, the predictor's residual sum of squares,
    the response's residual sum of squares, its degrees of freedom and the row count.
    """
    row_count = predictors.shape[2]
    for lag in range(1, predictors.shape[1] + 1):
        optional_start = len(required) + 2 * lag - 1
        x = optional_start + len(optional) + 1
        columns, gram, norms = np.empty((x + 2, row_count)), np.empty((x + 2, x + 2)), np.empty(x + 2)
        for predictor in range(len(predictors)):
            for response in range(len(responses)):
                count = 0
                for row in range(row_count):
                    columns[x, count] = predictors[predictor, lag - 1, row]
                    columns[x + 1, count] = responses[response, 0, row]
                    if np.isnan(columns[x, count] + columns[x + 1, count]):
                        continue
                    for term in range(len(required)):
                        columns[term, count] = required[term, row]
                    for term in range(2 * lag - 1):
                        if term < lag:
                            value = responses[response, term + 1, row]
                        else:
                            value = predictors[predictor, term - lag, row]
                        columns[len(required) + term, count] = 0.0 if np.isnan(value) else value
                    for term in range(len(optional)):
                        columns[optional_start + term, count] = optional[term, row]
                    columns[x - 1, count] = np.isnan(responses[response, 1, row])
                    count += 1

                _compute_gram(columns, count, gram, norms)
                df = count - 1 - _eliminate_columns(gram, norms, 0, optional_start)
                xx, xy, yy = gram[x, x], gram[x, x + 1], gram[x + 1, x + 1]
                full_df = df - _eliminate_columns(gram, norms, optional_start, x)
                if full_df >= MIN_DF_WITH_OPTIONAL_TERMS:
                    df, xx, xy, yy = full_df, gram[x, x], gram[x, x + 1], gram[x + 1, x + 1]
                if df >= 1 and xx > _COLLINEARITY_TOLERANCE * norms[x] + _MIN_SUM_OF_SQUARES:
                    fit = out[predictor, response, lag - 1]
                    fit[0], fit[1], fit[2], fit[3], fit[4] = xy / xx, xx, yy - xy * xy / xx, df, count


@compile_kernel(fastmath={"reassoc", "contract"})
def _compute_gram(columns: np.ndarray, count: int, gram: np.ndarray, norms: np.ndarray) -> None:
    """Fill the upper triangle of the Gram matrix of the first `count` rows, and copy its diagonal."""
    for first in range(len(gram)):
        for second in range(first, len(gram)):
            total = 0.0
            for row in range(count):
                total += columns[first, row] * columns[second, row]
            gram[first, second] = total
        norms[first] = gram[first, first]


@compile_kernel(error_model="numpy")
def _eliminate_columns(gram: np.ndarray, norms: np.ndarray, start: int, stop: int) -> int:
    """Project the columns `start` to `stop` out of all later ones, and return their rank."""
    rank = 0
    for pivot in range(start, stop):
        if gram[pivot, pivot] > _COLLINEARITY_TOLERANCE * norms[pivot] + _MIN_SUM_OF_SQUARES:
            rank += 1
            for first in range(pivot + 1, len(gram)):
                factor = gram[pivot, first] / gram[pivot, pivot]
                for second in range(first, len(gram)):
                    gram[first, second] -= factor * gram[pivot, second]
    return rank
