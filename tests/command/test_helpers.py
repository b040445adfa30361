"""The tests' own judges: each must fail where it should."""

import helpers
import numpy as np
import pytest
from prisms import assert_close
from radiances import jacobian_error, largest_difference


@pytest.mark.parametrize(("required", "outcome"), [("0", pytest.skip.Exception), ("1", pytest.fail.Exception)])
def test_missing_reference_data_is_a_skip_unless_it_is_required(required, outcome, monkeypatch, tmp_path):
    monkeypatch.setattr(helpers, "SHARED", tmp_path)
    monkeypatch.setenv("GEOKOS_REQUIRE_REFERENCE_DATA", required)
    # Both are caught, so that a wrong skip cannot skip this test.
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="absent.h5 is not in") as caught:
        helpers.shared("absent.h5")
    assert caught.type is outcome


@pytest.mark.parametrize("expected", [0.0, 1.0])
def test_a_nan_in_a_jacobian_passes_no_bound(expected):
    error = jacobian_error("jacobian_temperature", np.array([expected, np.nan]), np.full(2, expected), {})
    assert not error <= 1e300


def test_comparing_nothing_fails():
    with pytest.raises(AssertionError):
        largest_difference(np.ones(2), np.full(2, np.nan))
    with pytest.raises(AssertionError):
        helpers.assert_same_bits({}, {})
    for names in ([], ["gz"]):
        with pytest.raises(AssertionError):
            assert_close({}, {}, names, 1)
