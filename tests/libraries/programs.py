"""Work of the hosted libraries, for tests and benchmarks. It runs on whatever `import tensorflow` gives.

Each function sets a task up and returns a function that does it, and whose results depend on nothing else.
As a script, it prints those of the tasks that are named; `traced:` before a name puts it in `tf.function`.
"""

import contextlib
import io
import json
import os
import sys

import numpy as np
import tensorflow as tf

os.environ["DDE_BACKEND"] = "tensorflow"
SEED = (1, 2)


def _random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def _logistic_regression(tfp):
    tfd, x = tfp.distributions, tf.constant(_random(60, 4))
    y = tf.cast(x[:, 0] + x[:, 1] > 0, tf.float32)
    return lambda w: (
        tf.reduce_sum(tfd.Normal(0.0, 1.0).log_prob(w), -1)
        + tf.reduce_sum(tfd.Bernoulli(tf.matmul(w, x, transpose_b=True)).log_prob(y), -1)
    )


def _chain(tfp, kernel, steps):
    return lambda: tfp.mcmc.sample_chain(steps, tf.zeros([3, 4]), kernel=kernel, trace_fn=None, seed=SEED)


def hmc():
    import tensorflow_probability as tfp

    kernel = tfp.mcmc.HamiltonianMonteCarlo(_logistic_regression(tfp), 0.1, 4)
    return _chain(tfp, tfp.mcmc.SimpleStepSizeAdaptation(kernel, 5), 10)


def nuts():
    import tensorflow_probability as tfp

    return _chain(tfp, tfp.mcmc.NoUTurnSampler(_logistic_regression(tfp), 0.15, max_tree_depth=4), 4)


def variational():
    import tensorflow_probability as tfp

    scale = tfp.util.TransformedVariable(tf.ones(4), tfp.bijectors.Softplus())
    guess = tfp.distributions.MultivariateNormalDiag(tf.Variable(tf.zeros(4)), scale)
    target, variables = _logistic_regression(tfp), guess.trainable_variables

    def fit():
        losses = []
        for step in range(3):
            with tf.GradientTape() as tape:
                losses.append(tfp.vi.monte_carlo_variational_loss(target, guess, 16, seed=(step, 0)))
            for variable, grad in zip(variables, tape.gradient(losses[-1], variables)):
                variable.assign_sub(0.01 * grad)
        return losses, guess.mean(), guess.stddev()

    return fit


def lbfgs():
    import tensorflow_probability as tfp

    def valley(x):
        return tf.reduce_sum(10 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    start = tf.zeros(4, tf.float64)
    return lambda: (
        tfp.optimizer.lbfgs_minimize(lambda x: tfp.math.value_and_gradient(valley, x), start).position
    )


def ode():
    import tensorflow_probability as tfp

    def predators(_, y):
        return tf.stack([y[0] * (1.5 - y[1]), y[1] * (y[0] - 3)])

    start, solver = tf.constant([2.0, 1.0], tf.float64), tfp.math.ode.DormandPrince(rtol=1e-5)
    return lambda: solver.solve(predators, 0.0, start, solution_times=[0.5, 1.0, 2.0]).states


def distributions():
    import tensorflow_probability as tfp

    tfd, tfb = tfp.distributions, tfp.bijectors

    def run():
        joint = tfd.JointDistributionNamed(
            {
                "scale": tfd.Independent(tfd.Gamma(tf.fill([3], 2.0), 1.0), 1),
                "factor": tfd.CholeskyLKJ(3, 2.0),
                "x": lambda scale, factor: tfd.MultivariateNormalTriL(0.0, scale[..., None] * factor),
                "count": lambda x: tfd.Poisson(log_rate=tf.tanh(x[..., 0])),
            }
        )
        drawn = joint.sample(5, seed=SEED)
        moved = tfb.Chain([tfb.Softplus(), tfb.Shift(0.5), tfb.ScaleMatvecTriL(tf.eye(3) + 0.2)])
        shares = moved(
            low_rank := tfd.MultivariateNormalDiagPlusLowRank(tf.zeros(3), tf.ones(3), _random(3, 1))
        )
        apart = tfd.kl_divergence(low_rank, tfd.MultivariateNormalDiag(tf.ones(3), [1.0, 2.0, 3.0]))
        return drawn, joint.log_prob(drawn), shares.log_prob(shares.sample(4, seed=SEED)), apart

    return run


def _gaussian_process(make):
    import gpflow

    x = _random(40, 2, dtype=np.float64)
    data = x, np.sin(x[:, :1]) + 0.1 * _random(40, 1, dtype=np.float64)
    model, loss = make(gpflow, data, gpflow.kernels.Matern52() + gpflow.kernels.Linear())
    variables = model.trainable_variables

    def step():
        with tf.GradientTape() as tape:
            value = loss()
        for variable, grad in zip(variables, tape.gradient(value, variables)):
            variable.assign_sub(1e-4 * grad)
        return value, model.predict_y(x[:3] + 0.5)

    return step


def exact_gp():
    return _gaussian_process(lambda gpflow, data, k: (m := gpflow.models.GPR(data, k), m.training_loss))


def sparse_gp():
    def make(gpflow, data, kernel):
        model = gpflow.models.SVGP(kernel, gpflow.likelihoods.Gaussian(), data[0][:8], num_data=40)
        return model, model.training_loss_closure(data, compile=False)

    return _gaussian_process(make)


def _sonnet_step(snt, net, loss):
    tf.random.set_seed(0)
    loss()
    variables, optimizer = net.trainable_variables, snt.optimizers.Adam(0.01)

    def step():
        with tf.GradientTape() as tape:
            value = loss()
        optimizer.apply(tape.gradient(value, variables), variables)
        return value, tf.linalg.global_norm(variables)

    return step


def convolutional():
    import sonnet as snt

    net, images = snt.Module(), tf.constant(_random(8, 8, 8, 1))
    net.first, net.norm = snt.Conv2D(8, 3, with_bias=False), snt.BatchNorm(True, True)
    net.rest = snt.Sequential([tf.nn.relu, snt.Conv2D(8, 3, 2), snt.Flatten(), snt.Linear(4)])

    def loss():
        logits = net.rest(net.norm(net.first(images), is_training=True))
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(tf.range(8) % 4, logits))

    return _sonnet_step(snt, net, loss)


def recurrent():
    import sonnet as snt

    core, inputs = snt.DeepRNN([snt.LSTM(16), snt.GRU(8)]), tf.constant(_random(10, 4, 6))
    return _sonnet_step(
        snt,
        core,
        lambda: tf.reduce_mean((snt.dynamic_unroll(core, inputs, core.initial_state(4))[0] - 1) ** 2),
    )


def poisson_equation():
    """DeepXDE traces its own steps."""
    import deepxde as dde

    dde.config.set_random_seed(0)
    line = dde.geometry.Interval(-1, 1)
    ends = dde.icbc.DirichletBC(line, lambda x: 0, lambda _, is_at_end: is_at_end)
    data = dde.data.PDE(line, lambda x, y: dde.grad.hessian(y, x) + np.pi**2 * tf.sin(np.pi * x), ends, 32, 2)
    model = dde.Model(data, dde.nn.FNN([1, 16, 16, 1], "tanh", tf.keras.initializers.GlorotUniform(0)))
    model.compile("adam", lr=0.01, verbose=0)

    def train():
        with contextlib.redirect_stdout(io.StringIO()):
            model.train(iterations=100, verbose=0)
        return model.predict(np.linspace(-1, 1, 5)[:, None])

    return train


def task(name):
    """The function for a name, which may begin with `traced:`."""
    work = globals()[name.removeprefix("traced:")]()
    return tf.function(work) if name.startswith("traced:") else work


if __name__ == "__main__":
    results = {}
    for name in sys.argv[1:]:
        work = task(name)
        results[name] = np.concatenate([np.ravel(x) for x in tf.nest.flatten([work(), work()])]).tolist()
    print(json.dumps(results))
