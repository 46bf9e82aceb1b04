"""Random ops, which must give TensorFlow's very numbers, and the initializers."""

import numpy as np

from tests.harness.record import Const, Record, Samples

rand = Samples(__name__)
f32 = np.float32
SEED = np.int32([7, 11])
CLASSES = np.int64([[0, 3], [2, 2]])


def seeded(name, *args, **kwargs):
    """Two draws in a row: with the global seed alone, and with the op's own too."""

    def twice(tf, *args, **kwargs):
        return [getattr(tf.random, name)(*args, **kwargs) for _ in range(2)]

    options = {"fn": twice, "seed": 5, "grad": kwargs.pop("grad", 2)}
    return [
        Record(f"random.{name} random.set_seed", *args, kwargs={**kwargs, "seed": seed}, **options)
        for seed in (None, 3)
    ]


STATEFUL = [
    *seeded("normal", [2, 3]),
    *seeded("normal", [], 1, 2, "float16"),
    *seeded("normal", np.int64([2, 3]), rand(3), rand(), "float64"),
    *seeded("truncated_normal", [300], stddev=0.1),
    *seeded("truncated_normal", (2, 3), rand(), rand(3), dtype="float64"),
    *seeded("uniform", [2, 3]),
    *seeded("uniform", [0, 3], maxval=4),
    *seeded("uniform", [5], -0.3, 0.7, "bfloat16"),
    *seeded("uniform", [2, 3], rand(3), rand(), "float64"),
    *seeded("uniform", [6], -3, 100, "int32"),
    *seeded("uniform", [6], maxval=2**40, dtype="int64"),
    *seeded("shuffle", rand.ints(9, 2, high=99)),
    *seeded("categorical", rand(3, 4), 5, grad=0),
    *seeded("categorical", [[0.0, 1.0]], 9, "int32"),
    *seeded("gamma", [3], 0.5),
    *seeded("gamma", [2], rand(3, low=1, high=3), rand(2, 1, low=1), "float64", grad=0),
    *seeded("poisson", [3], [0.5, 30.0]),
    *seeded("poisson", [3], 4.0, "int64"),
    *seeded("uniform_candidate_sampler", CLASSES, 2, 3, True, 9),
    *seeded("log_uniform_candidate_sampler", CLASSES, 2, 3, False, 9),
    *seeded("learned_unigram_candidate_sampler", CLASSES, 2, 3, True, 9),
    *seeded(
        "fixed_unigram_candidate_sampler",
        CLASSES,
        2,
        3,
        True,
        5,
        unigrams=[1, 2, 3, 4],
        num_reserved_ids=1,
        distortion=0.5,
    ),
    *seeded("all_candidate_sampler", CLASSES, 2, 4, True),
    Record("random.uniform", [2], dtype="int32", raises=True),
    Record("random.uniform", [2], dtype="bool", raises=True),
    Record("random.uniform", [2], 3, 3, "int32", raises=True),
    Record("random.normal", [-1], raises=True),
    Record("random.categorical", rand(2, 3), 1, "float32", raises=True),
    # A sample's derivative holds its quantile fixed, which a rejection sampler with a fixed seed does not.
    Record("random.gamma", [2], rand(3, low=1, high=3), rand(2, 1, low=1), "float64", seed=1, finite=False),
]

STATELESS = [
    Record("random.stateless_uniform", [2, 3], SEED),
    Record("random.stateless_uniform", [3], [1, 2**40], rand(3), rand(), "float64", alg="philox"),
    Record("random.stateless_uniform", [4], SEED, 2, 50, "int64"),
    *(Record("random.stateless_uniform", [4], SEED, None, None, dtype) for dtype in ("int32", "uint64")),
    Record("random.stateless_uniform", [4], SEED, dtype="int32", raises=True),
    Record("random.stateless_uniform", [4], SEED, 0, 4, "uint32", raises=True),
    Record("random.stateless_uniform", [4], [1, 2, 3], raises=True),
    Record("random.stateless_uniform", [4], SEED, alg="mersenne", raises=True),
    Record("random.stateless_normal", [], SEED),
    Record("random.stateless_normal", [2, 3], SEED, rand(3), rand(), "float64"),
    Record("random.stateless_truncated_normal", [2, 3], SEED, 1.0, 0.5),
    Record("random.stateless_parameterized_truncated_normal", [4], SEED),
    Record(
        "random.stateless_parameterized_truncated_normal",
        [2, 3],
        SEED,
        Const(rand(3)),  # TensorFlow's gradients of these two are wrong
        Const(rand(low=1)),
        rand(2, 1, high=-1),
        rand(3, low=1),
        finite=False,
        grad=1,
    ),
    Record("random.stateless_binomial", [2, 2], SEED, [10.0, 200.0], 0.3),
    Record("random.stateless_binomial", [3], SEED, 9, 0.5, "float32"),
    Record("random.stateless_gamma", [4, 3], SEED, rand(3, low=0.5), rand(low=1), "float64", finite=False),
    Record(
        "raw_ops.StatelessRandomGammaV2",
        rand(3, low=0.5),
        fn=lambda tf, alpha: tf.raw_ops.StatelessRandomGammaV2(shape=[2, 3], seed=[1, 2], alpha=alpha),
        finite=False,
    ),
    Record("random.stateless_poisson", [3, 2], SEED, [0.5, 20.0]),
    Record("random.stateless_categorical", rand(2, 4), 5, SEED, grad=0),
    Record("random.experimental.stateless_shuffle", rand.ints(8, high=99), SEED),
    Record("random.split", SEED, 3),
    Record("random.split", np.int64([1, 2])),
    Record("random.fold_in", SEED, 5),
    *(
        Record("random.create_rng_state", seed, alg)
        for seed, alg in [(2**70 + 3, "philox"), (-1, "threefry"), ([4, 2**63], 1), ([1, 2, 3, 4], "philox")]
    ),
]


def initialized(name, *args, shape=(2, 3), dtype="float32", **options):
    def call(tf):
        made = getattr(tf, name)(*args)
        return type(made).from_config(made.get_config())(shape, dtype)

    return Record(name, fn=call, seed=2, **options)


INITIALIZERS = [
    *(
        initialized(name, dtype=dtype)
        for name in ("zeros_initializer", "ones_initializer")
        for dtype in ("float32", "int64", "bool")
    ),
    initialized("ones_initializer", dtype="string", raises=True),
    initialized("constant_initializer", 0.5),
    initialized("constant_initializer", [1, 2, 3, 4, 5, 6]),
    initialized("constant_initializer", [1, 2], raises=True),
    initialized("constant_initializer", {}, raises=True),
    initialized("random_normal_initializer"),
    initialized("random_normal_initializer", 1.0, 2.0, 9, dtype="float64"),
    initialized("random_normal_initializer", dtype="int32", raises=True),
    initialized("random_uniform_initializer"),
    initialized("random_uniform_initializer", 0, 50, 9, dtype="int32"),
]

RECORDS = STATEFUL + STATELESS + INITIALIZERS
