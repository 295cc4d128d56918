"""Settings and fixtures for every test.

Property tests are seeded and quick.
`--hypothesis-profile=thorough` runs many fresh examples and shrinks a failing one.
"""

import os
import signal
import sysconfig

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    stateful_step_count=30,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough",
    settings.get_profile("quick"),
    derandomize=False,
    max_examples=2000,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    print_blob=True,
)
settings.load_profile("quick")

# tfwire's commands and protoc are beside the interpreter, whose environment may not be active.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
# A shell's background job ignores Ctrl-C, and so would each process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def tf():
    """Real TensorFlow, for tests marked `tensorflow`."""
    import tensorflow

    return tensorflow
