"""A script in the style of TensorFlow 1: flags, a session, summaries and a saver."""

import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
tf.logging.set_verbosity(tf.logging.ERROR)
tf.app.flags.DEFINE_string("out", None, "Where the logs and the model go.")
tf.app.flags.DEFINE_integer("steps", 10, "How long to train.")
FLAGS = tf.app.flags.FLAGS


def main(argv):
    print("GPU:", tf.test.is_gpu_available(), repr(tf.test.gpu_device_name()), tf.test.is_built_with_cuda())
    print("rest:", argv[1:])
    inputs = np.random.RandomState(0).randn(64, 3).astype("float32")
    targets = inputs @ [[1.0], [-2.0], [0.5]] + 3
    x = tf.placeholder(tf.float32, [None, 3], name="x")
    y = tf.placeholder(tf.float32, [None, 1], name="y")
    with tf.variable_scope("linear"):
        w = tf.get_variable("w", [3, 1], initializer=tf.truncated_normal_initializer(stddev=0.1, seed=1))
        b = tf.Variable(tf.zeros([1]), name="b")
    with tf.name_scope("loss"):
        loss = tf.reduce_mean(tf.square(tf.matmul(x, w) + b - y))
        tf.summary.scalar("mse", loss)
    step = tf.train.get_or_create_global_step()
    train = tf.train.AdamOptimizer(0.1).minimize(loss, global_step=step)
    merged, saver = tf.summary.merge_all(), tf.train.Saver()
    logs = os.path.join(FLAGS.out, "logs")
    if not tf.gfile.Exists(logs):
        tf.gfile.MakeDirs(logs)
    config = tf.ConfigProto(allow_soft_placement=True)
    config.gpu_options.allow_growth = True
    with tf.Session(config=config) as sess:
        writer = tf.summary.FileWriter(logs, sess.graph)
        tf.global_variables_initializer().run()
        for i in range(FLAGS.steps):
            _, summary = sess.run([train, merged], feed_dict={x: inputs, y: targets})
            writer.add_summary(summary, i)
        writer.close()
        saver.save(sess, os.path.join(FLAGS.out, "model"), global_step=step)
    with tf.Session() as sess:
        saver.restore(sess, tf.train.latest_checkpoint(FLAGS.out))
        print("step", sess.run(step), "weights", w.eval().ravel())
    for event in tf.train.summary_iterator(tf.gfile.Glob(os.path.join(logs, "events.*"))[0]):
        for value in event.summary.value:
            print(event.step, value.tag, value.simple_value)


if __name__ == "__main__":
    tf.app.run()
