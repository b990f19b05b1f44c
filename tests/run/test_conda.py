import pytest
from ruamel.yaml import YAML

from studies import CHECKOUT


@pytest.mark.parametrize("name", ["main", "vllm"])
def test_conda_and_pip_pin_the_same_versions(name):
    pins = YAML().load(CHECKOUT / f"envs/{name}.yaml")["dependencies"][-1]["pip"]
    assert pins
    assert set(pins) <= set((CHECKOUT / f"envs/{name}.txt").read_text().splitlines())
