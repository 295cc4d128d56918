"""TensorFlow's side of test_random_edits.py.

It saves models in the folder given and prints what it knows of them. Then, for each line of JSON
that it reads, it prints what an edited model computes, and what it should.
"""

import json
import os
import sys

import keras
import numpy as np
import tensorflow as tf

os.chdir(sys.argv[1])
answers, sys.stdout = sys.stdout, sys.stderr
X = np.array([[1, -2, 0.5], [0, 3, 1]], "f4")
RANDOM = np.random.default_rng(0)
keras.utils.set_random_seed(0)


class Plain(tf.Module):
    def __init__(self):
        self.first, self.second = tf.Module(), tf.Module()
        # Equal in name, and still two weights.
        self.first.bias, self.second.bias = (tf.Variable(tf.zeros(3), name="bias") for _ in "ab")
        self.kernel = self.tied = tf.Variable(tf.random.normal([3, 3]))
        self.weights = [self.first.bias, self.second.bias, self.kernel]

    @tf.function(input_signature=[tf.TensorSpec([None, 3])])
    def __call__(self, x):
        return (x + self.first.bias) @ self.kernel @ self.tied - self.second.bias


class Subclassed(keras.Model):
    def __init__(self, last="head"):
        super().__init__()
        self.blocks = [keras.layers.Dense(3), keras.layers.Dense(3), keras.layers.Dropout(0.5)]
        self.last = last
        setattr(self, last, keras.layers.Dense(2))

    def call(self, x):
        for block in self.blocks:
            x = block(x)
        return getattr(self, self.last)(x)


def trained():
    layers = keras.layers
    inner = [layers.Dense(3), layers.BatchNormalization(), layers.Dropout(0.5), layers.Dense(2)]
    model = keras.Sequential([keras.Input([3]), *inner])
    model.compile("adam", "mse", metrics=["mae"], run_eagerly=True)
    model.train_on_batch(X, X[:, :2])
    return model


def scrambled(model):
    for weight in model.weights:
        weight.assign(RANDOM.uniform(0.5, 1.5, tuple(weight.shape)).astype("f4"))
    return model


def keys_of(name):
    """The keys that hold each weight."""
    model, reader = models[name], tf.train.load_checkpoint(f"{name}/variables/variables")
    if name == "untrained":  # whose values do not tell them apart
        places = {id(each): at for at, each in enumerate(model.variables)}
        return [[f"variables/{places[id(w)]}/.ATTRIBUTES/VARIABLE_VALUE"] for w in model.weights]
    stored = {key: reader.get_tensor(key) for key in sorted(reader.get_variable_to_shape_map())}
    return [[k for k, v in stored.items() if np.array_equal(v, w.numpy())] for w in model.weights]


def save(model, name):
    serve = tf.function(lambda x: model(x), input_signature=[tf.TensorSpec([None, 3])])
    tf.saved_model.save(model, name, signatures=serve)


def in_python(folder):
    loaded = tf.saved_model.load(folder)
    function = loaded.signatures["serving_default"]
    results = list(function(**dict.fromkeys(function.structured_input_signature[1], X)).values())
    if hasattr(loaded, "serve"):
        results.append(loaded.serve(X))
    return [each.numpy().tolist() for each in results]


def in_session(folder):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        meta = tf.compat.v1.saved_model.loader.load(session, ["serve"], folder)
        signature = meta.signature_def["serving_default"]
        (given,), (result,) = signature.inputs.values(), signature.outputs.values()
        try:
            return session.run(result.name, {given.name: X}).tolist()
        except tf.errors.FailedPreconditionError:
            return None


def answer(value):
    print(json.dumps(value), file=answers, flush=True)


models = {"module": scrambled(Plain()), "exported": scrambled(trained()), "untrained": Subclassed()}
models["saved"] = models["exported"]
models["untrained"](X)
save(models["module"], "module")
save(models["saved"], "saved")
models["exported"].export("exported")
models["untrained"].export("untrained")
tf.train.Checkpoint(net=models["untrained"]).write("checkpoint")
answer(
    {
        name: list(zip(keys_of(name), [w.numpy().tolist() for w in model.weights], strict=True))
        for name, model in models.items()
    }
)

for line in sys.stdin:
    name, folder, values = json.loads(line)
    if name == "checkpoint":
        renamed = Subclassed("top")
        renamed(X)
        tf.train.Checkpoint(net=renamed).read(folder).expect_partial()
        answer([each.numpy().tolist() for each in renamed.top.weights])
        continue
    for weight, value in zip(models[name].weights, values, strict=True):
        weight.assign(np.array(value, "f4"))
    answer([models[name](X).numpy().tolist(), in_session(folder), *in_python(folder)])
