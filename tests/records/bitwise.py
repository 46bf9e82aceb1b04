import numpy as np

from tests.harness.record import Record, Samples

rand = Samples(__name__)

RECORDS = [Record("bitwise.invert", rand.ints(4, dtype=dtype)) for dtype in (np.int32, np.uint8)]
for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"):
    RECORDS += [
        Record(f"bitwise.{name}", rand.ints(2, 3, low=-99, high=99), rand.ints(3)),
        Record(f"bitwise.{name}", rand.ints(3, high=255, dtype=np.uint8), 3),
        Record(f"bitwise.{name}", rand(2), rand(2), raises=True),
    ]
