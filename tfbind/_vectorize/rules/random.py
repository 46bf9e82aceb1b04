"""Random ops, which draw for each row even if no input is stacked."""

from typing import Any

from tfbind._values.tensor import Tensor
from tfbind._vectorize.table import Call, Declined, merged, parted, prefixed, rule


@rule("RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal RandomGamma RandomPoissonV2")
def _draw(op: Call, shape: Tensor, *parameters: Tensor) -> Any:
    if any(op.stacked):
        raise Declined
    return op.run(prefixed(op.count, shape), *parameters)


@rule("Multinomial", 0, stacks=True, ranks=(2, 2))
def _multinomial(op: Call, logits: Tensor, samples: Tensor) -> Any:
    return parted(op.run(merged(logits), samples), op.count, op.dims()[0])
