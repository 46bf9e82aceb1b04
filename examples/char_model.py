"""Train an LSTM to predict the next character of a text file, and let it write."""

import argparse
from pathlib import Path

import numpy as np

import tfbind as tf
from tfbind import keras
from tfbind.keras import layers


class CharModel(keras.Model):
    """Scores for the character that follows each of a sequence's."""

    def __init__(self, characters: int, units: int) -> None:
        super().__init__()
        self.embed = layers.Embedding(characters, 32)
        self.lstm = layers.LSTM(units, return_sequences=True, return_state=True)
        self.score = layers.Dense(characters)

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        outputs, *_ = self.lstm(self.embed(ids))
        return self.score(outputs)

    def write(self, start: list[int], length: int, temperature: float) -> list[int]:
        """`start` and `length` more ids. The LSTM's state is carried on, so each id is read only once."""
        written, unread, state = list(start), start, None
        for _ in range(length):
            outputs, *state = self.lstm(self.embed(tf.constant([unread])), initial_state=state)
            unread = [int(tf.random.categorical(self.score(outputs[:, -1]) / temperature, 1)[0, 0])]
            written += unread
        return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a UTF-8 file, best of 100 kB or more")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--units", type=int, default=128, help="the size of the LSTM")
    parser.add_argument("--window", type=int, default=64, help="the characters in one training sequence")
    parser.add_argument("--length", type=int, default=400, help="the characters to write")
    parser.add_argument("--temperature", type=float, default=0.6, help="lower is more cautious")
    arguments = parser.parse_args()
    try:
        text = arguments.text.read_text(encoding="utf-8")
    except (OSError, UnicodeDecodeError) as error:
        parser.error(f"cannot read {arguments.text}: {error}")
    if not 0 < arguments.window < len(text) or arguments.temperature <= 0:
        parser.error("--window must be positive and shorter than the text, and --temperature positive.")

    alphabet, ids = np.unique([ord(character) for character in text], return_inverse=True)
    windows = np.lib.stride_tricks.sliding_window_view(ids, arguments.window + 1)[:: arguments.window]

    keras.utils.set_random_seed(0)
    model = CharModel(len(alphabet), arguments.units)
    model.compile(
        keras.optimizers.Adam(0.01, global_clipnorm=1.0),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )
    model.fit(windows[:, :-1], windows[:, 1:], batch_size=32, epochs=arguments.epochs)

    written = model.write(ids[:10].tolist(), arguments.length, arguments.temperature)
    print("\n" + "".join(map(chr, alphabet[written])))


if __name__ == "__main__":
    main()
