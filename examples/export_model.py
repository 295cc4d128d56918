"""Exports the small SavedModel in examples/model: `python examples/export_model.py [FOLDER]`.

It needs TensorFlow. The model sorts four measurements into three classes. Its weights are seeded
random numbers, as it is there to be read and not to predict.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf


class Dense(tf.Module):
    def __init__(self, name: str, inputs: int, units: int, random: np.random.Generator) -> None:
        super().__init__(name)
        with self.name_scope:
            kernel = random.normal(size=(inputs, units)).round(2)
            self.kernel = tf.Variable(kernel, dtype=tf.float32, name="kernel")
            self.bias = tf.Variable(tf.zeros(units), name="bias")

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return tf.nn.bias_add(x @ self.kernel, self.bias)


class Classifier(tf.Module):
    def __init__(self) -> None:
        super().__init__()
        random = np.random.default_rng(0)
        self.layers = [Dense("hidden", 4, 8, random), Dense("logits", 8, 3, random)]

    @tf.function(input_signature=[tf.TensorSpec([None, 4], tf.float32, name="features")])
    def classify(self, features: tf.Tensor) -> dict[str, tf.Tensor]:
        hidden, logits = self.layers
        probabilities = tf.nn.softmax(logits(tf.nn.relu(hidden(features))))
        return {"label": tf.argmax(probabilities, axis=1), "probabilities": probabilities}


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("model")
    model = Classifier()
    tf.saved_model.save(model, str(folder), signatures=model.classify)
