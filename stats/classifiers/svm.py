"""Many linear SVMs on one training set at once.

Each minimises scikit-learn's `LinearSVC` objective on standardised features,

    |w|² / 2 + sum_i C_i max(0, 1 - y_i w·x_i)²

where the first element of x is 1, so that the intercept is penalised as it is there. The solver is
Polak-Ribière conjugate gradients, whose cost is linear in sessions and in features. Sixteen
problems run side by side, each starting from its own solution at the previous C.
"""

import numpy as np

from ...runtime.kernels import compile_kernel
from .simd import LANE_COUNT, broadcast_scalar, has_positive_lane, load_row, select_where_positive, store_row

# Stop when the gradient is this share of its size at w = 0. LinearSVC stops at about the same point.
TOLERANCE = 1e-5
# If that size is near 0, stop instead at what single precision can tell from 0.
ROUNDING_TOLERANCE = 1e-7
# A problem takes tens of steps. One that takes thousands is cycling in rounding error, so its
# tolerance doubles after every interval of this many steps.
TOLERANCE_RELAXATION_INTERVAL = 2000
MAX_STEPS = 8 * TOLERANCE_RELAXATION_INTERVAL
# Six sums of 16 lanes fill 12 of AVX2's 16 registers. More would spill, which doubles the time.
BLOCK_SIZE = 6


@compile_kernel(error_model="numpy")
def fit_svms(
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    sizes: np.ndarray,
    penalties: np.ndarray,
    balanced: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit every combination of C in `penalties`, first `sizes` columns, and `balanced` or not.

    Returns the decision values [size, C, balanced, test row], and the weights [size, C, balanced,
    column] with the intercept in column 0.
    """
    rows, columns = train.shape
    mean, scale = _fit_scaler(train)
    signed, test_design = _build_design_matrix(train, mean, scale), _build_design_matrix(test, mean, scale)
    signed_by_row = _allocate_aligned(signed.shape[1], signed.shape[0])
    positives = 0
    for row in range(rows):
        positives += labels[row]
        for column in range(columns + 1):
            signed[column, row] *= 1 if labels[row] else -1
            signed_by_row[row, column] = signed[column, row]

    shape = (len(sizes), len(penalties), len(balanced))
    decisions, weights = np.empty((*shape, len(test))), np.zeros((*shape, columns + 1))
    # Problems of one C need about as many steps, so they go together. The first batch is the short one.
    problems = [(k, c, b) for c in range(shape[1]) for k in range(shape[0]) for b in range(shape[2])]
    for end in range((len(problems) - 1) % LANE_COUNT + 1, len(problems) + 1, LANE_COUNT):
        batch = problems[max(end - LANE_COUNT, 0) : end]
        column_mask, solution = (
            _allocate_aligned(len(signed), LANE_COUNT),
            _allocate_aligned(len(signed), LANE_COUNT),
        )
        class_cost = _allocate_aligned(2, LANE_COUNT)
        width = 0
        for lane, (k, c, b) in enumerate(batch):
            width = max(width, sizes[k] + 1)
            for column in range(sizes[k] + 1):
                column_mask[column, lane] = 1
                solution[column, lane] = weights[k, max(c - 1, 0), b, column]
            for label, count in enumerate((rows - positives, positives)):
                class_cost[label, lane] = 2 * penalties[c] * (rows / (2 * count) if balanced[b] else 1)
        _minimize_objective(signed, signed_by_row, labels, width, column_mask, class_cost, solution)
        values = _allocate_aligned(test_design.shape[1], LANE_COUNT)
        _multiply_transposed(test_design, solution, width, len(test), values)
        for lane, (k, c, b) in enumerate(batch):
            for row in range(len(test)):
                decisions[k, c, b, row] = values[row, lane]
            for column in range(sizes[k] + 1):
                weights[k, c, b, column] = solution[column, lane]
    return decisions, weights


@compile_kernel(error_model="numpy")
def _minimize_objective(
    signed: np.ndarray,
    signed_by_row: np.ndarray,
    labels: np.ndarray,
    width: int,
    column_mask: np.ndarray,
    class_cost: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Solve each lane's `weights` in place. `column_mask` marks its columns; `class_cost` is 2C."""
    rows = len(labels)
    by_column, by_row = signed.shape
    direction, last_negative_gradient, loss_gradient = [
        _allocate_aligned(by_column, LANE_COUNT) for _ in range(3)
    ]
    slack, slack_change, cost, weighted_slack = [_allocate_aligned(by_row, LANE_COUNT) for _ in range(4)]
    _multiply_transposed(signed, weights, width, rows, slack_change)
    stop_threshold = rounding = broadcast_scalar(0)
    for row in range(rows):
        store_row(cost, row, load_row(class_cost, 1 if labels[row] else 0))
        rounding += load_row(cost, row) * broadcast_scalar(ROUNDING_TOLERANCE * np.sqrt(rows))
        store_row(slack, row, broadcast_scalar(1))
    _multiply_transposed(signed_by_row, cost, rows, width, loss_gradient)
    for column in range(width):
        tolerance = load_row(loss_gradient, column) * broadcast_scalar(TOLERANCE)
        stop_threshold += load_row(column_mask, column) * (tolerance * tolerance + rounding * rounding)

    step = unsolved = broadcast_scalar(1)
    previous_norm = zero = broadcast_scalar(0)
    for iteration in range(1, MAX_STEPS):
        if iteration % TOLERANCE_RELAXATION_INTERVAL == 0:
            stop_threshold = stop_threshold * broadcast_scalar(4)
        for row in range(rows):
            new_slack = load_row(slack, row) - step * load_row(slack_change, row)
            store_row(slack, row, new_slack)
            store_row(weighted_slack, row, select_where_positive(new_slack, new_slack * load_row(cost, row)))
        _multiply_transposed(signed_by_row, weighted_slack, rows, width, loss_gradient)
        gradient_norm = polak_ribiere_numerator = zero
        for column in range(width):
            weight = load_row(weights, column) + step * load_row(direction, column)
            negative_gradient = load_row(column_mask, column) * (load_row(loss_gradient, column) - weight)
            gradient_norm += negative_gradient * negative_gradient
            polak_ribiere_numerator += negative_gradient * (
                negative_gradient - load_row(last_negative_gradient, column)
            )
            store_row(weights, column, weight)
            store_row(last_negative_gradient, column, negative_gradient)
        unsolved = select_where_positive(gradient_norm - stop_threshold, unsolved)
        if not has_positive_lane(unsolved):
            return
        while not has_positive_lane(load_row(column_mask, width - 1) * unsolved):
            width -= 1

        momentum = select_where_positive(
            previous_norm * unsolved,
            select_where_positive(polak_ribiere_numerator, polak_ribiere_numerator / previous_norm),
        )
        previous_norm = gradient_norm
        slope = direction_norm = zero
        for column in range(width):
            new_direction = load_row(last_negative_gradient, column) + momentum * load_row(direction, column)
            slope += new_direction * load_row(last_negative_gradient, column)
            direction_norm += new_direction * new_direction
            store_row(direction, column, new_direction)
        _multiply_transposed(signed, direction, width, rows, slack_change)

        # Two Newton steps along the line: the second allows for sessions that cross the margin.
        step = zero
        for _ in range(2):
            gain, curvature = slope - step * direction_norm, direction_norm
            for row in range(rows):
                row_change, old_slack = load_row(slack_change, row), load_row(slack, row)
                new_slack = old_slack - step * row_change
                active_cost = select_where_positive(new_slack, load_row(cost, row))
                gain += (active_cost * new_slack - load_row(weighted_slack, row)) * row_change
                curvature += active_cost * row_change * row_change
            step = select_where_positive(unsolved, step + gain / curvature)
    raise ArithmeticError("The L-SVM did not converge.")


@compile_kernel()
def _multiply_transposed(
    matrix: np.ndarray, lanes: np.ndarray, terms: int, outputs: int, out: np.ndarray
) -> None:
    """Compute `out[:outputs] = matrix[:terms, :outputs].T @ lanes[:terms]`, with the sums in registers."""
    for block in range((outputs + BLOCK_SIZE - 1) // BLOCK_SIZE):
        first = block * BLOCK_SIZE
        a = b = c = d = e = f = broadcast_scalar(0)
        for term in range(terms):
            value = load_row(lanes, term)
            a += value * broadcast_scalar(matrix[term, first])
            b += value * broadcast_scalar(matrix[term, first + 1])
            c += value * broadcast_scalar(matrix[term, first + 2])
            d += value * broadcast_scalar(matrix[term, first + 3])
            e += value * broadcast_scalar(matrix[term, first + 4])
            f += value * broadcast_scalar(matrix[term, first + 5])
        for offset, total in enumerate((a, b, c, d, e, f)):
            store_row(out, first + offset, total)


@compile_kernel(error_model="numpy")
def _fit_scaler(train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute each column's mean, and 1 / its standard deviation (1 if it is constant)."""
    rows, columns = train.shape
    mean, scale = np.zeros(columns), np.zeros(columns)
    for row in range(rows):
        for column in range(columns):
            mean[column] += train[row, column] * (1 / rows)
    for row in range(rows):
        for column in range(columns):
            scale[column] += (train[row, column] - mean[column]) ** 2
    for column in range(columns):
        deviation = np.sqrt(scale[column] / rows)
        scale[column] = 1 / deviation if deviation > 1e-12 * abs(mean[column]) else 1
    return mean, scale


@compile_kernel()
def _build_design_matrix(values: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Build a column of ones and the standardized values, as [column, row], padded to whole blocks."""
    rows, columns = values.shape
    design = _allocate_aligned(columns + 1 + -(columns + 1) % BLOCK_SIZE, rows + -rows % BLOCK_SIZE)
    for row in range(rows):
        design[0, row] = 1
        for column in range(columns):
            design[column + 1, row] = (values[row, column] - mean[column]) * scale[column]
    return design


@compile_kernel()
def _allocate_aligned(rows: int, columns: int) -> np.ndarray:
    """Allocate float32 zeros that start on a cache line, since a load across two lines costs double."""
    flat = np.zeros(rows * columns + LANE_COUNT, np.float32)
    start = (LANE_COUNT - np.intp(flat.ctypes.data) // 4 % LANE_COUNT) % LANE_COUNT
    return flat[start : start + rows * columns].reshape(rows, columns)
