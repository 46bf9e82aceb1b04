"""Tell the topic of a sentence, with Keras's text layers inside the model.

It is written for TensorFlow: `tfbind run examples/text_classification.py` runs it unchanged.
"""

import random

import tensorflow as tf
from tensorflow import keras

TOPICS = {
    "cooking": "simmer onion butter oven dough garlic roast",
    "sailing": "mast harbour keel breeze anchor tide rudder",
    "music": "chord violin tempo melody choir drum encore",
}
COMMON = "the a we then with after slowly every morning".split()


def sentences(count: int) -> tuple[list[str], list[int]]:
    """Made-up sentences, each with two words of its topic."""
    labels = [random.randrange(len(TOPICS)) for _ in range(count)]
    words = [random.sample([*TOPICS.values()][x].split(), 2) + random.sample(COMMON, 5) for x in labels]
    return [" ".join(random.sample(x, len(x))).capitalize() + "." for x in words], labels


def main() -> None:
    keras.utils.set_random_seed(0)
    training, validation = (tf.data.Dataset.from_tensor_slices(sentences(n)).batch(32) for n in (640, 160))
    tokens = keras.layers.TextVectorization(output_sequence_length=8)
    tokens.adapt(training.map(lambda text, _: text))
    model = keras.Sequential(
        [
            keras.Input((), dtype="string"),
            tokens,
            keras.layers.Embedding(tokens.vocabulary_size(), 16, mask_zero=True),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(len(TOPICS), "softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(training, epochs=3, shuffle=False, verbose=0)
    loss, accuracy = model.evaluate(validation, verbose=0)
    print(f"loss {loss:.4f}, accuracy {accuracy:.1%}")
    question = "We drop the anchor after the tide."
    print(question, "->", [*TOPICS][model.predict(tf.constant([question]), verbose=0).argmax()])


if __name__ == "__main__":
    main()
