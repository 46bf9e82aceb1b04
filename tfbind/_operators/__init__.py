"""`linalg.LinearOperator` and its classes: matrices that are used through their structure."""

from tfbind._operators.base import LinearOperator
from tfbind._operators.blocks import LinearOperatorBlockDiag, LinearOperatorBlockLowerTriangular
from tfbind._operators.dense import (
    LinearOperatorFullMatrix,
    LinearOperatorLowerTriangular,
    LinearOperatorTridiag,
)
from tfbind._operators.derived import (
    LinearOperatorAdjoint,
    LinearOperatorInversion,
    LinearOperatorLowRankUpdate,
)
from tfbind._operators.diagonal import (
    LinearOperatorDiag,
    LinearOperatorIdentity,
    LinearOperatorScaledIdentity,
    LinearOperatorZeros,
)
from tfbind._operators.fourier import (
    LinearOperatorCirculant,
    LinearOperatorCirculant2D,
    LinearOperatorCirculant3D,
    LinearOperatorToeplitz,
)
from tfbind._operators.orthogonal import LinearOperatorHouseholder, LinearOperatorPermutation
from tfbind._operators.products import LinearOperatorComposition, LinearOperatorKronecker

__all__ = [
    "LinearOperator",
    "LinearOperatorAdjoint",
    "LinearOperatorBlockDiag",
    "LinearOperatorBlockLowerTriangular",
    "LinearOperatorCirculant",
    "LinearOperatorCirculant2D",
    "LinearOperatorCirculant3D",
    "LinearOperatorComposition",
    "LinearOperatorDiag",
    "LinearOperatorFullMatrix",
    "LinearOperatorHouseholder",
    "LinearOperatorIdentity",
    "LinearOperatorInversion",
    "LinearOperatorKronecker",
    "LinearOperatorLowRankUpdate",
    "LinearOperatorLowerTriangular",
    "LinearOperatorPermutation",
    "LinearOperatorScaledIdentity",
    "LinearOperatorToeplitz",
    "LinearOperatorTridiag",
    "LinearOperatorZeros",
]
