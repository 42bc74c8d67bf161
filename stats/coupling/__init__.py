"""The coupling model: a signed slope for each session, pooled over sessions (docs/coupling.md)."""

from .comparison import CouplingResult, compare_couplings, pool_couplings
from .design import Hypothesis
from .slopes import estimate_session_slopes

__all__ = ["CouplingResult", "Hypothesis", "compare_couplings", "estimate_session_slopes", "pool_couplings"]
