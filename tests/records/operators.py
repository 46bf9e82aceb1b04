import operator

from tests.harness.record import Record, Samples

rand = Samples(__name__)

RECORDS = [
    Record("Tensor", rand(2, 3), rand(3), fn=lambda tf, x, y, f=f: f(x, y))
    for f in (operator.add, operator.sub, operator.mul)
]
