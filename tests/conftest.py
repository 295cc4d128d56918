"""Settings and fixtures for every test.

Property tests are seeded and quick.
`--hypothesis-profile=thorough` runs many fresh examples and shrinks a failing one.
"""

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


@pytest.fixture(scope="session")
def tf():
    """Real TensorFlow, for tests marked `tensorflow`."""
    import tensorflow

    return tensorflow
