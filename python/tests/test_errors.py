"""Bad systems and bad arguments are reported, and the report says which."""

import pickle

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from systems import assert_close, matrices, values, with_each_outcome

import bfly
from bfly import Info
from bfly._core import INBOX_SIZE

CALLS = {
    "solve": lambda a, b, **options: bfly.solve(a, b, **options),
    "inv": lambda a, b, **options: bfly.inv(a, **options),
    "factor": lambda a, b, **options: bfly.factor(a, **options),
    "factored": lambda a, b, **options: bfly.factor(a, return_info=True)[0].solve(b, **options),
}


def with_bad_systems():
    a = matrices((2, 3), 3)
    a[0, 1, 2] = 0
    a[1, 2, 0, 0] = np.nan
    return a


@pytest.mark.parametrize("call", CALLS)
def test_bad_systems_raise_or_show_in_info(framework, call):
    a, b = framework.put(with_bad_systems()), framework.put(np.ones(3))
    message = r"2 of 6 systems: \[0, 1\] is singular, \[1, 2\] is not finite"
    with pytest.raises(LinAlgError, match=message):
        CALLS[call](a, b)
    _, info = CALLS[call](a, b, return_info=True)
    assert framework.get(info).tolist() == [[0, Info.SINGULAR, 0], [0, 0, Info.NOT_FINITE]]


def test_neighbours_of_bad_systems_are_solved(framework):
    a, b = with_bad_systems(), np.ones(3)
    x, info = map(framework.get, bfly.solve(framework.put(a), framework.put(b), return_info=True))
    good = info == Info.SOLVED
    assert_close(x[good], np.linalg.solve(a[good], b), 3)
    assert good.sum() == 4 and np.isnan(x[~good]).all()


def test_failures_of_several_kinds_are_named_in_order():
    a = np.array([np.nan, 0, 1, np.nan] * 5).reshape(-1, 1, 1)
    named = r"\[0\] is not finite, \[1\] is singular, \[3\] is not finite, \[4\] is not finite"
    with pytest.raises(
        LinAlgError, match=rf"^15 of 20 systems: {named}, \[5\] is singular, \.\.\.$"
    ):
        bfly.solve(a, np.ones(1))


def test_only_the_first_indices_are_named():
    with pytest.raises(LinAlgError, match=r"^1000 of 1000 .*\[4\] is singular, \.\.\.$"):
        bfly.inv(np.zeros((1000, 2, 2)))


@pytest.mark.parametrize("call", ["solve", "inv"])
@pytest.mark.parametrize("count", [INBOX_SIZE, INBOX_SIZE + 1, 100_000, 1_100_001])
def test_the_last_of_a_long_batch_is_checked(framework, call, count):
    a, b = np.ones((count, 1, 1)), framework.put(np.ones((1, 1)))
    assert_close(framework.get(CALLS[call](framework.put(a), b)), a, 1)
    a[[600, -1]] = 0
    message = rf"^2 of {count} systems: \[600\] is singular, \[{count - 1}\] is singular$"
    with pytest.raises(LinAlgError, match=message):
        CALLS[call](framework.put(a), b)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_each_call_has_its_own_outcomes_and_answer(framework, dtype):
    good, b = matrices((3,), 3, dtype), values((3,), dtype)
    bad = good * np.array([1, 0, 1], dtype)[:, None, None]
    answers = []
    for scale in 1, 2:
        answers.append(bfly.solve(framework.put(good), framework.put(scale * b)))
        with pytest.raises(LinAlgError, match=r"^1 of 3 systems: \[1\] is singular$"):
            bfly.solve(framework.put(bad), framework.put(b))
    for scale, x in enumerate(answers, 1):
        assert_close(framework.get(x), np.linalg.solve(good, scale * b), 3)


def test_a_failure_is_reported_ahead_of_ill_conditioning(framework):
    ill = [[1, 1], [1, 1 + 2.0**-51]]
    a = np.array([ill] * 6 + [np.zeros((2, 2)), ill])
    with pytest.raises(LinAlgError, match=r"^1 of 8 systems: \[6\] is singular$"):
        bfly.inv(framework.put(a))


def test_an_answer_that_underflows_is_inaccurate():
    with pytest.raises(LinAlgError, match="the system is inaccurate"):
        bfly.solve(np.float32([[1e30]]), np.float32([1e-30]))


@pytest.mark.parametrize("call", CALLS)
def test_ill_conditioned_systems_warn_the_caller(framework, call):
    a = np.array([np.eye(2), [[1, 1], [1, 1 + 2.0**-51]]])
    with pytest.warns(bfly.IllConditionedWarning, match=r"\[1\] is ill-conditioned") as caught:
        CALLS[call](framework.put(a), framework.put(np.ones(2)))
    assert caught.pop(bfly.IllConditionedWarning).filename == __file__


@pytest.mark.parametrize(
    ("a", "b", "error", "message"),
    [
        ((3,), (3,), LinAlgError, r"a must be a square .* \(3,\)"),
        ((2, 3), (2,), LinAlgError, r"a must be a square .* \(2, 3\)"),
        ((3, 3), (), ValueError, r"b must have .* not \(\)"),
        ((3, 3), (4,), ValueError, r"b must have .* not \(4,\)"),
        ((5, 3, 3), (5, 3), ValueError, r"pass b\[\.\.\., None\]"),
        ((5, 3, 3), (4, 3, 1), ValueError, r"a's batch \(5,\) and b's batch \(4,\)"),
    ],
)
def test_wrong_shapes(framework, a, b, error, message):
    with pytest.raises(error, match=message):
        bfly.solve(framework.put(np.ones(a)), framework.put(np.ones(b)))


def test_sizes_past_the_limits_are_refused_before_any_copy():
    with pytest.raises(ValueError, match="limit of 8192"):
        bfly.inv(np.broadcast_to(np.int8(1), (10**6, 10**6)))
    with pytest.raises(ValueError, match="columns, past the limit"):
        bfly.solve(np.eye(1), np.broadcast_to(np.int8(1), (1, 2**31)))


def test_half_precision_is_refused(framework):
    with pytest.raises(TypeError, match="b has the unsupported type float16"):
        bfly.solve(framework.put(np.eye(2)), framework.put(np.ones(2, np.float16)))
    with pytest.raises(TypeError, match="a has the unsupported type float16"):
        bfly.solve(*[framework.put(np.eye(2, dtype=np.float16))] * 2)


@pytest.mark.parametrize("call", ["solve", "inv"])
@pytest.mark.parametrize("dtype", [np.longdouble, object, str, "timedelta64[s]"])
def test_other_types_are_refused(call, dtype):
    a = np.eye(2, dtype=int).astype(dtype)
    with pytest.raises(TypeError, match="a has the unsupported type"):
        CALLS[call](a, a)


def test_unknown_trans():
    with pytest.raises(ValueError, match=r"trans must be .N., .T. or .C., not 'H'"):
        bfly.factor(np.eye(2)).solve(np.ones(2), trans="H")


@pytest.mark.frameworks("torch", "cupy", "jax")
def test_mixed_kinds(framework):
    with pytest.raises(TypeError, match=r"a is a \w+ array but b is a NumPy array"):
        bfly.solve(framework.put(np.eye(2)), np.ones(2))


@pytest.mark.frameworks("torch-cuda")
def test_mixed_devices(framework):
    with pytest.raises(ValueError, match="a is on CUDA device 0 but b is on the CPU"):
        bfly.solve(framework.put(np.eye(2)), framework.put(np.ones(2)).cpu())


@pytest.mark.frameworks("torch-cpu")
@pytest.mark.parametrize("call", ["solve", "inv"])
def test_tensors_without_dense_memory(framework, call):
    a = framework.put(np.eye(2))
    with pytest.raises(ValueError, match="a is on meta"):
        CALLS[call](a.to("meta"), a.to("meta"))
    with pytest.raises(TypeError, match="a must be a dense tensor"):
        CALLS[call](a.to_sparse(), a)


@pytest.mark.parametrize("call", ["solve", "inv", "factor"])
@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"method": "lu"}, """method must be "auto", "rbt", "pivot" or "nopiv", not 'lu'"""),
        ({"method": None}, "method must be .* not None"),
        ({"assume_a": "sym"}, """assume_a must be "gen", "general", "pos" or .* not 'sym'"""),
        ({"assume_a": "pos", "method": "rbt"}, 'method must be "auto", "pivot" or "nopiv"'),
        ({"tolerance": 0}, "tolerance must be a positive number"),
        ({"tolerance": np.nan}, "tolerance must be a positive number"),
        ({"tolerance": 1e-20}, "tolerance"),
    ],
)
def test_bad_options(call, option, message):
    with pytest.raises(ValueError, match=message):
        CALLS[call](np.eye(2), np.ones(2), **option)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("return_info", [False, True])
def test_strict_raises_for_any_system_that_is_not_solved(framework, call, return_info):
    a, b = framework.put(with_each_outcome()), framework.put(np.ones(2))
    CALLS[call](a[:1], b, strict=True, return_info=return_info)
    with pytest.raises(LinAlgError, match=r"^1 of 2 systems: \[1\] is ill-conditioned$"):
        CALLS[call](a[:2], b, strict=True, return_info=return_info)


def test_strict_suits_code_that_falls_back_on_an_error():
    with pytest.raises(LinAlgError):
        bfly.inv([[1, 2], [3, 6]], strict=True)


@pytest.mark.frameworks("torch")
@pytest.mark.parametrize("call", CALLS)
def test_a_singular_tensor_raises_the_errors_of_both_libraries(framework, call):
    import torch

    a = framework.put(np.zeros((2, 2)))
    with pytest.raises(LinAlgError) as caught:
        CALLS[call](a, a)
    error = pickle.loads(pickle.dumps(caught.value))  # as from a DataLoader's worker
    assert isinstance(error, torch.linalg.LinAlgError) and isinstance(error, RuntimeError)


def test_masked_entries_are_refused():
    a = np.ma.masked_array([[2.0, 0], [0, 4]])
    assert bfly.solve(a, [2, 4]).tolist() == [1, 1]
    a[0, 1] = np.ma.masked
    for call in bfly.inv, bfly.det, bfly.sin, lambda a: bfly.solve([a, a], [1, 1]):
        with pytest.raises(TypeError, match="has masked entries"):
            call(a)


def test_units_are_refused():
    units = pytest.importorskip("astropy.units")
    with pytest.raises(TypeError, match="a has units"):
        bfly.solve([[2.0]] * units.km, [6.0] * units.m)
    with pytest.raises(TypeError, match="b has units"):
        bfly.solve([[2.0]], [[6.0] * units.m])


def test_an_unusable_card_is_explained():
    absent = bfly.device_count()
    with pytest.raises(RuntimeError, match=f"CUDA device {absent}( is unusable)?: "):
        bfly._core.record_size(absent, bfly._core.Type["float32"], 2, "both")
