"""Random-effects meta-regression of session slopes, for many pairs of signals at once.

Weights are DerSimonian and Laird's. Standard errors are cluster-robust with the CR2 correction and
Satterthwaite degrees of freedom, so no result relies on the weights being right. Arrays are
[pair, session, ...], multiplied by the square root of the weights; a missing slope has weight 0.
"""

from dataclasses import dataclass

import numpy as np

from .design import MIN_GROUPS_PER_CLASS, Model, Term

_RANK_TOLERANCE = 1e-10
_MIN_STANDARD_ERROR = 1e-12
# A difference must leave at least this share of its variance visible in the residuals.
_MIN_VISIBLE_VARIANCE_SHARE = 0.5
_DRAWS_PER_BATCH = 1000


class Groups:
    """The sessions of each group, for sums and corrections within groups."""

    def __init__(self, codes: np.ndarray) -> None:
        sizes = np.bincount(codes)
        self.count = len(sizes)
        order, starts = np.argsort(codes, kind="stable"), np.cumsum(sizes) - sizes
        # For each group size: the groups of that size, and their sessions as [group, member].
        self.batches = [
            (np.flatnonzero(sizes == size), order[starts[sizes == size, None] + np.arange(size)])
            for size in np.unique(sizes)
        ]

    def sum_sessions(self, values: np.ndarray) -> np.ndarray:
        """Sum [pair, session, ...] to [pair, group, ...]."""
        sums = np.empty((len(values), self.count, *values.shape[2:]))
        for groups, members in self.batches:
            sums[:, groups] = values[:, members].sum(axis=2)
        return sums


@dataclass(frozen=True)
class TermFit:
    """One term for each pair. `estimate` is NaN where the data do not identify it."""

    estimate: np.ndarray
    standard_error: np.ndarray
    df: np.ndarray
    session_count: np.ndarray
    # What the bootstrap needs, from the residuals with the term set to 0.
    coordinates: np.ndarray  # [pair, column]: the estimate is their product with the projected response
    scores: np.ndarray  # [pair, group]
    projections: np.ndarray  # [pair, group, column]
    loadings: np.ndarray  # [pair, group, column]: how the projected response enters a group's score

    def resample_statistics(self, signs: np.ndarray) -> np.ndarray:
        """Return the z statistic as [pair, draw], with each group's null residuals times its sign.

        This is the wild cluster bootstrap with the null imposed. The refit is linear in `signs`
        [group, draw], so it is expanded into matrix products. Signs of 1 give the observed statistic.
        """
        pair_count, group_count, column_count = self.projections.shape
        factors = np.concatenate([self.projections, self.scores[..., None] * self.loadings], axis=2)
        factors = factors.transpose(0, 2, 1).reshape(-1, group_count)
        loading_gram, df = self.loadings.mT @ self.loadings, self.df[:, None]
        statistics = np.empty((pair_count, signs.shape[1]))
        for start in range(0, signs.shape[1], _DRAWS_PER_BATCH):
            draws = slice(start, start + _DRAWS_PER_BATCH)
            products = (factors @ signs[:, draws].astype(float)).reshape(pair_count, 2 * column_count, -1)
            projected, crossed = products[:, :column_count], products[:, column_count:]
            variances = np.einsum("pkd,pkd->pd", projected, loading_gram @ projected - 2 * crossed)
            variances += (self.scores**2).sum(axis=1, keepdims=True)
            estimates = np.einsum("pk,pkd->pd", self.coordinates, projected)
            t_squared = estimates**2 / np.maximum(variances, _MIN_STANDARD_ERROR**2)
            # Wallace's approximation puts t statistics of different df on one normal scale.
            statistics[:, draws] = np.copysign(np.sqrt((df - 0.5) * np.log1p(t_squared / df)), estimates)
        return np.where(np.isnan(self.estimate)[:, None], 0, statistics)


class MetaRegression:
    """A fit of `model` to `slopes` and `variances`, which are [phase, pair, session]."""

    def __init__(self, slopes: np.ndarray, variances: np.ndarray, model: Model, groups: Groups) -> None:
        self._slopes, self._model, self._groups = np.nan_to_num(slopes), model, groups
        self._is_present = ~np.isnan(slopes).any(axis=0)
        variance = np.tensordot(np.square(model.phase_weights), variances, 1)
        variance = np.where(self._is_present, variance, np.inf)
        self._set_weights(1 / variance)
        self.between_variance = self._estimate_between_variance()
        self._set_weights(1 / (variance + self.between_variance[:, None]))
        self._corrected_basis = self._correct_leverage()

    def _set_weights(self, weights: np.ndarray) -> None:
        """Compute an orthonormal basis of the weighted model matrix, with zeros for absent ranks."""
        self._root_weights = np.sqrt(weights)
        matrix = self._root_weights[..., None] * self._model.matrix
        eigenvalues, self._eigenvectors = np.linalg.eigh(matrix.mT @ matrix)
        self._has_rank = eigenvalues > _RANK_TOLERANCE * eigenvalues[:, -1:]
        self._inverse_root = (
            self._eigenvectors / np.sqrt(np.where(self._has_rank, eigenvalues, np.inf))[:, None]
        )
        self._basis = matrix @ self._inverse_root

    def _project_response(self, phase_weights: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Return the weighted response's coordinates in the basis, and its residuals."""
        response = self._root_weights * np.tensordot(phase_weights, self._slopes, 1)
        projected = np.vecmat(response, self._basis)
        return projected, response - np.matvec(self._basis, projected)

    def _estimate_between_variance(self) -> np.ndarray:
        residuals = self._project_response(self._model.phase_weights)[1]
        df = self._is_present.sum(axis=1) - self._has_rank.sum(axis=1)
        trace = (self._root_weights**2 * (1 - np.vecdot(self._basis, self._basis))).sum(axis=1)
        excess = np.maximum(np.vecdot(residuals, residuals) - df, 0)
        return excess / np.where((df > 0) & (trace > 0), trace, np.inf)

    def _correct_leverage(self) -> np.ndarray:
        """Multiply each group's rows of the basis by (I - H)^(-1/2), for its hat matrix block H."""
        corrected = np.empty_like(self._basis)
        for _, members in self._groups.batches:
            rows = self._basis[:, members]
            if members.shape[1] == 1:
                corrected[:, members] = rows * _invert_root(np.vecdot(rows, rows))[..., None]
            elif members.shape[1] <= rows.shape[-1]:
                corrected[:, members] = _invert_matrix_root(rows @ rows.mT) @ rows
            else:
                corrected[:, members] = rows @ _invert_matrix_root(rows.mT @ rows)
        return corrected

    def _build_contrasts(self, term: Term) -> np.ndarray:
        contrasts = np.tile(term.contrast, (len(self._basis), 1))
        if term.at_mean_covariates and (count := self._model.covariate_count):
            shares = self._is_present / np.maximum(self._is_present.sum(axis=1, keepdims=True), 1)
            contrasts[:, -count:] = shares @ self._model.matrix[:, -count:]
        return contrasts

    def fit_term(self, term: Term) -> TermFit:
        """Estimate `term` for every pair."""
        sum_sessions, contrasts = self._groups.sum_sessions, self._build_contrasts(term)
        coordinates = np.vecmat(contrasts, self._inverse_root)
        projected, residuals = self._project_response(term.phase_weights or self._model.phase_weights)
        estimate, model_variance = np.vecdot(coordinates, projected), np.vecdot(coordinates, coordinates)

        influence = np.matvec(self._corrected_basis, coordinates)
        loadings = sum_sessions(influence[..., None] * self._basis)
        squares, loading_squares = sum_sessions(influence**2), np.vecdot(loadings, loadings)
        trace = (squares - loading_squares).sum(axis=1)
        squared_trace = (squares * (squares - 2 * loading_squares)).sum(axis=1)
        squared_trace += ((loadings.mT @ loadings) ** 2).sum(axis=(1, 2))

        unidentified = np.vecmat(contrasts, self._eigenvectors) * ~self._has_rank
        is_valid = np.vecdot(unidentified, unidentified) < _RANK_TOLERANCE * np.vecdot(contrasts, contrasts)
        minimum_share = 1e-6 if term.at_mean_covariates else _MIN_VISIBLE_VARIANCE_SHARE
        is_valid &= trace > minimum_share * model_variance
        for subset in term.subsets:
            is_valid &= (sum_sessions(self._is_present & subset) > 0).sum(axis=1) >= MIN_GROUPS_PER_CLASS

        # The factor is 1 unless a group has a coefficient to itself, which hides its variance.
        factor = np.sqrt(model_variance / np.where(is_valid, trace, np.inf))[:, None]
        standard_error = np.linalg.norm(factor * sum_sessions(influence * residuals), axis=1)
        is_valid &= standard_error > _MIN_STANDARD_ERROR * np.linalg.norm(contrasts, axis=1)
        shift = estimate / np.where(is_valid, model_variance, np.inf)
        null_residuals = residuals + np.matvec(self._basis, coordinates * shift[:, None])
        return TermFit(
            estimate=np.where(is_valid, estimate, np.nan),
            standard_error=standard_error,
            df=np.maximum(trace**2 / np.where(is_valid, squared_trace, np.inf), 1),
            session_count=(self._is_present & term.subsets.any(axis=0)).sum(axis=1),
            coordinates=coordinates,
            scores=factor * sum_sessions(influence * null_residuals),
            projections=sum_sessions(null_residuals[..., None] * self._basis),
            loadings=factor[..., None] * loadings,
        )


def _invert_root(leverages: np.ndarray) -> np.ndarray:
    """Return (1 - leverage)^(-1/2), or 0 for a leverage of 1."""
    return 1 / np.sqrt(np.where(leverages < 1 - 1e-8, 1 - leverages, np.inf))


def _invert_matrix_root(hat_blocks: np.ndarray) -> np.ndarray:
    leverages, vectors = np.linalg.eigh(hat_blocks)
    return (vectors * _invert_root(leverages)[..., None, :]) @ vectors.mT
