from hypothesis import given
from hypothesis import strategies as st

from tomflow.runtime.slurm import minutes


@given(st.integers(0, 400 * 1440))
def test_a_time_limit_is_read_in_each_of_sinfos_forms(total):
    days, hours, rest = total // 1440, total // 60 % 24, total % 60
    text = f"{days}-{hours:02}:{rest:02}:00" if days else f"{hours}:{rest:02}:00" if hours else f"{rest}:00"
    assert minutes(text) == total


def test_infinite_is_no_limit():
    assert minutes("infinite") is None
