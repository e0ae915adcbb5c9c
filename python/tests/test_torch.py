"""bfly inside PyTorch programs: compiled, exported, traced, mapped and autocast."""

import io

import numpy as np
import pytest
from systems import (
    TYPES,
    assert_close,
    completed,
    definite,
    matrices,
    one_triangle,
    run_script,
    values,
    with_each_outcome,
)

import bfly

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.frameworks("torch"),
    pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning"),
]
N = 3


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


class Program(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, a, b):
        return self.function(a, b)


def compiled(function, a, b, backend="aot_eager"):
    return torch.compile(function, fullgraph=True, backend=backend)


def exported(function, a, b, strict=False):
    saved = io.BytesIO()
    torch.export.save(torch.export.export(Program(function), (a, b), strict=strict), saved)
    return torch.export.load(io.BytesIO(saved.getvalue())).module()


def made_fx(function, a, b, mode="real"):
    return torch.fx.experimental.proxy_tensor.make_fx(function, tracing_mode=mode)(a, b)


WAYS = {
    "compile": compiled,
    "export": exported,
    "strict export": lambda *arguments: exported(*arguments, strict=True),
    "make_fx": made_fx,
    "symbolic make_fx": lambda *arguments: made_fx(*arguments, mode="symbolic"),
    "jit.trace": lambda function, a, b: torch.jit.trace(function, (a, b), check_trace=False),
    "vmap": lambda function, a, b: torch.vmap(function),
}


def every_solver(a, b):
    factors = bfly.factor(a)
    return bfly.solve(a, b), bfly.inv(a), bfly.det(a), factors.solve(b, "C"), *factors.slogdet()


def every_peer(a, b):
    linalg = torch.linalg
    return (
        linalg.solve(a, b),
        linalg.inv(a),
        linalg.det(a),
        linalg.solve(a.mH, b),
        *linalg.slogdet(a),
    )


def every_definite_solver(a, b):
    factors = bfly.factor(a, assume_a="pos")
    solves = bfly.solve(a, b, assume_a="pos"), factors.solve(b, "T")
    return *solves, bfly.inv(a, assume_a="pos"), factors.slogdet()[1], bfly.cholesky(a, upper=True)


def every_definite_peer(a, b):
    linalg, a = torch.linalg, completed(a, lower=False)
    solves = linalg.solve(a, b), linalg.solve(a.mT, b)
    return *solves, linalg.inv(a), linalg.slogdet(a)[1], linalg.cholesky(a, upper=True)


def systems(framework, dtype="complex128", count=4):
    return framework.put(matrices((count,), N, dtype)), framework.put(values((count, N, 2), dtype))


def assert_all_close(framework, results, expected):
    for x, y in zip(results, expected, strict=True):
        assert_close(framework.get(x.resolve_conj()), framework.get(y.resolve_conj()), N)


def with_gradients(function, a, b):
    a, b = a.clone().requires_grad_(), b.clone().requires_grad_()
    results = function(a, b)
    loss = sum((x + 1).abs().square().sum() for x in results)
    return *results, *torch.autograd.grad(loss, (a, b))


@pytest.mark.parametrize("way", WAYS)
def test_programs_give_answers_and_gradients_for_new_data(framework, way):
    program = WAYS[way](every_solver, *systems(framework))
    a, b = systems(framework)
    assert_all_close(framework, program(a, b), every_peer(a, b))
    assert_all_close(framework, with_gradients(program, a, b), with_gradients(every_peer, a, b))


@pytest.mark.parametrize("way", WAYS)
def test_programs_read_one_triangle(framework, way):
    a, b = one_triangle(definite((2, 4), N), lower=False), framework.put(values((4, N, 2)))
    program = WAYS[way](every_definite_solver, framework.put(a[0]), b)
    a = framework.put(a[1])
    expected = with_gradients(every_definite_peer, a, b)
    assert_all_close(framework, with_gradients(program, a, b), expected)
    a[1] *= -1
    spoiled = framework.get(program(a, b)[-1].isnan())
    assert spoiled[1].all() and spoiled.sum() == N * N


@pytest.mark.parametrize("way", WAYS)
def test_programs_give_nan_unless_they_are_asked_for_outcomes(framework, way):
    def function(a, b):
        x, details = bfly.solve(a, b, return_details=True, method="pivot")
        return bfly.solve(a, b), bfly.inv(a), bfly.factor(a).solve(b), x, *details

    a, b = framework.put(with_each_outcome()), framework.put(np.ones((3, 2, 1)))
    *blanked, x, info, _, backward_error, route, _ = map(
        framework.get, WAYS[way](function, a, b)(a, b)
    )
    for result in blanked:
        assert np.isfinite(result[0]).all() and np.isnan(result[1:]).all()
    assert info.tolist() == [0, 1, 3] and np.isfinite(x[:2]).all()
    assert backward_error[0] == 0 and route[0] == bfly.Route.PARTIAL_PIVOTING


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("factored", [False, True])
def test_strict_programs_raise(framework, way, factored):
    def function(a, b):
        return bfly.factor(a, strict=True).solve(b) if factored else bfly.solve(a, b, strict=True)

    a, b = framework.put(with_each_outcome()), framework.put(np.ones((2, 2, 1)))
    program = WAYS[way](function, a[[0, 0]], b)
    assert_close(framework.get(program(a[[0, 0]], b)).ravel(), np.array([0.25, 0.5] * 2), 2)
    with pytest.raises(RuntimeError, match="of 2 systems, 1 ill-conditioned"):
        program(a[:2], b)


@pytest.mark.parametrize("way", WAYS)
def test_programs_with_utilities(framework, way):
    def function(x, coords):
        hashes = bfly.hash_coords(coords, coords[..., :3].reshape(-1, 3)[:1] * 0)[0]
        return *bfly.sincos(x), bfly.conj_mul_div(x, x, x, 0.5), bfly.hash_coords(coords), hashes

    def data():
        return framework.put(values((5, 2), "float32")), framework.put(
            np.int32(9 * values((5, 4), float))
        )

    program, new = WAYS[way](function, *data()), data()
    assert all(map(torch.equal, program(*new), function(*new)))


def test_the_gradient_of_a_blanked_system_is_nan(framework):
    a, b = framework.put(with_each_outcome()), framework.put(np.ones((3, 2, 1))).requires_grad_()
    compiled(bfly.solve, a, b)(a, b).sum().backward()
    assert np.isnan(framework.get(b.grad)).all((1, 2)).tolist() == [False, True, True]


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_the_default_compiler_makes_one_graph_for_any_count(framework, dtype):
    program = torch.compile(lambda a, b: [bfly.solve(a, b)], fullgraph=True, dynamic=True)
    for count, stance in (4, "default"), (7, "fail_on_recompile"):
        a, b = systems(framework, dtype, count)
        with torch.compiler.set_stance(stance):
            results = with_gradients(program, a.mT, b)
        expected = with_gradients(lambda a, b: [torch.linalg.solve(a, b)], a.mT, b)
        assert_all_close(framework, results, expected)


def test_the_default_compiler_reads_one_triangle(framework):
    a = framework.put(one_triangle(definite((4,), N), lower=False))
    b = framework.put(values((4, N, 1)))
    results = with_gradients(torch.compile(every_definite_solver, fullgraph=True), a, b)
    assert_all_close(framework, results, with_gradients(every_definite_peer, a, b))


@pytest.mark.frameworks("torch-cuda")
def test_compiled_cuda_graphs(framework):
    program = torch.compile(lambda a, b: [bfly.solve(a, b)], fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        a, b = systems(framework, "float64")
        expected = with_gradients(lambda a, b: [torch.linalg.solve(a, b)], a, b)
        assert_all_close(framework, with_gradients(program, a, b), expected)


def test_export_for_any_count(framework):
    count = torch.export.Dim("count")
    program = torch.export.export(
        Program(every_solver), systems(framework), dynamic_shapes=[{0: count}, {0: count}]
    )
    a, b = systems(framework, count=9)
    assert_all_close(framework, program.module()(a, b), every_peer(a, b))


def test_an_exported_program_loads_in_another_process(framework, tmp_path):
    a = framework.put(np.eye(2))
    torch.export.save(torch.export.export(Program(bfly.solve), (a, a + 0)), tmp_path / "solve.pt2")
    script = """
        import sys, torch, bfly
        a = torch.eye(2, dtype=torch.float64, device=sys.argv[2])
        print(torch.export.load(sys.argv[1]).module()(2 * a, a).allclose(a / 2))
    """
    printed = run_script(script, str(tmp_path / "solve.pt2"), str(a.device))
    assert printed == "True"


def test_a_factorization_enters_and_leaves_compiled_code(framework):
    a, b = systems(framework)
    factors = compiled(bfly.factor, a, b)(a)
    x = compiled(lambda factors, b: factors.solve(b, "T"), a, b)(factors, b)
    assert_all_close(framework, [x], [torch.linalg.solve(a.mT, b)])


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_forward_mode_inside_compiled_code(framework, backend):
    dual = torch.autograd.forward_ad

    def function(a, b):
        with dual.dual_level():
            return dual.unpack_dual(bfly.solve(a, dual.make_dual(b, 2 * b))).tangent

    a, b = systems(framework, "float64")
    tangent = compiled(function, a, b, backend)(a, b)
    assert_all_close(framework, [tangent], [torch.linalg.solve(a, 2 * b)])


def test_inference_mode(framework):
    a, b = systems(framework)
    with torch.inference_mode():
        inferred = bfly.solve(torch.nn.Parameter(a), b.clone())
    x = bfly.solve(torch.nn.Parameter(a, requires_grad=False), inferred)
    assert_all_close(framework, [x], [torch.linalg.solve(a @ a, b)])


def test_transforms_inside_compiled_code(framework):
    def program(solve):
        gradient = torch.func.grad(lambda a, b: solve(a, b).square().sum())
        return lambda a, b: (torch.vmap(gradient)(a, b), *torch.func.jvp(solve, (a, b), (a.mT, b)))

    a, b = systems(framework, "float64")
    results = compiled(program(bfly.solve), a, b)(a, b)
    assert_all_close(framework, results, program(torch.linalg.solve)(a, b))


@pytest.mark.parametrize("axes", [(0, None), (None, 1), (2, 0)], ids=str)
def test_vmap_over_any_axis_of_either_argument(framework, axes):
    a, b = matrices((4, 2), N), values((4, N))
    given = [
        framework.put(x[0] if axis is None else np.moveaxis(x, 0, axis))
        for x, axis in zip((a, b), axes, strict=True)
    ]
    a, b = (x[:1] if axis is None else x for x, axis in zip((a, b), axes, strict=True))
    for function in bfly.solve, lambda a, b: bfly.factor(a).solve(b):
        x = torch.vmap(function, axes)(*given)
        assert_close(framework.get(x), np.linalg.solve(a, b[:, None, :, None])[..., 0], N)


def test_a_transform_may_use_plain_tensors(framework):
    a, b = systems(framework, "float64")
    gradient = torch.func.grad(lambda w: (w * bfly.solve(a, b)).sum())(b)
    assert_all_close(framework, [gradient], [torch.linalg.solve(a, b)])


def opcheck(cases, triangle):
    # On a GPU the padding of stored factors is not written, so new memory is filled here.
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        for task, inputs, trans, details in cases:
            operator = getattr(torch.ops.bfly, task).default
            torch.library.opcheck(operator, (inputs, trans, "auto", 0.0, 0.0, details, triangle))
    finally:
        torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("dtype", TYPES)
def test_opcheck(framework, dtype):
    a, b = (x.requires_grad_() for x in systems(framework, dtype))
    plain = a.detach()
    records = bfly.factor(plain)._records
    coords = framework.put(np.arange(12, dtype=np.int32))
    cases = [
        ("solve", [a, b], "C", True),
        ("solve", [a[0].detach().requires_grad_(), b], "N", False),
        ("solve", [a, b, records], "T", False),
        ("inv", [a], "N", False),
        ("factor", [plain], "N", False),
        ("logdet", [a, records], "N", False),
        ("rcond", [plain, records], "N", False),
        ("conj_mul_div", [plain] * 3, "N", False)
        if a.is_complex()
        else ("sincos", [plain], "N", False),
        ("hash_offsets", [coords, coords], "N", False),
        ("require_solved", [0 * coords], "N", False),
    ]
    opcheck(cases, "both")


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_opcheck_of_one_triangle(framework, dtype):
    plain, b = framework.put(definite((4,), N, dtype)), framework.put(values((4, N, 2), dtype))
    a, records = plain.clone().requires_grad_(), bfly.factor(plain, assume_a="pos")._records
    cases = [
        ("solve", [a, b], "N", True),
        ("inv", [a], "N", False),
        ("factor", [plain], "N", False),
        ("logdet", [a, records], "N", False),
    ]
    opcheck(cases, "upper")
    opcheck([("cholesky", [x], "N", False) for x in (a, plain.mT)], "lower")


def test_operators_refuse_what_does_not_fit(framework):
    a, b = systems(framework)
    records = bfly.factor(a)._records
    for inputs in [a, b.real], [a, b[:, 1:]], [a, b, records[:, 1:]]:
        with pytest.raises((TypeError, ValueError)):
            torch.ops.bfly.solve(inputs, "N", "auto", 0.0, 0.0, False, "both")


@pytest.mark.parametrize("way", ["eager", "compile"])
def test_autocast_computes_in_float32(framework, way):
    a, b = systems(framework, "float32")

    def program(solve):
        def function(a, b):
            with torch.autocast(a.device.type, torch.bfloat16):
                return [solve(a @ a, b)]

        return function

    ours = program(bfly.solve) if way == "eager" else compiled(program(bfly.solve), a, b)
    x, _, of_b = with_gradients(ours, a, b)
    expected, _, expected_of_b = with_gradients(
        program(lambda a, b: torch.linalg.solve(a.float(), b)), a, b
    )
    assert_all_close(framework, [x, of_b], [expected, expected_of_b])


def test_a_default_device_does_not_silence_errors(framework):
    a = framework.put(with_each_outcome())
    with torch.device("meta"), pytest.raises(torch.linalg.LinAlgError, match="singular"):
        bfly.inv(a)


def test_the_first_call_may_be_compiled_and_needs_no_private_calls(framework):
    script = """
        import sys, bfly, torch, torch._dynamo

        private = [
            (torch._C, "_len_torch_dispatch_stack"),
            (torch._C, "_cuda_getCurrentRawStream"),
            (torch._C._dynamo.guards, "_empty_strided_cuda"),
        ]
        hidden = [(m, name, vars(m).pop(name)) for m, name in private if name in vars(m)]
        from bfly._kinds import torch_private  # alone, without the operators
        for owner, name, value in hidden:  # which PyTorch itself needs
            setattr(owner, name, value)
        assert torch_private.may_be_observed()

        a = torch.tensor([[0.0, 2], [4, 0]], device=sys.argv[1])
        x = torch.compile(bfly.inv, fullgraph=True, backend="aot_eager")(a)
        print((a @ x @ a).allclose(a, atol=1e-5), bfly.solve(a, a @ a).allclose(a, atol=1e-5))
        try:
            bfly.inv(0 * a)
        except torch.linalg.LinAlgError as error:
            print(error)
    """
    printed = run_script(script, str(framework.put(np.ones(1)).device))
    assert printed == "True True\nthe system is singular"
