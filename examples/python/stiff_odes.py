"""Integrates a batch of stiff ODEs with diffrax, and bfly as its linear solver.

The ODEs are Robertson's reactions, each with its own rate. An implicit method factors a Jacobian
once a step, and solves with it in each Newton iteration.
"""

from typing import Any, TypeAlias

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import lineax as lx
from jax.flatten_util import ravel_pytree

import bfly

jax.config.update("jax_enable_x64", True)

# The factors, and as static data whether the operator is transposed and conjugated.
State: TypeAlias = tuple[bfly.Factorization, eqx.internal.Static]


class Bfly(lx.AbstractLinearSolver):
    """For square operators whose input and output have one structure."""

    def init(self, operator: lx.AbstractLinearOperator, options: Any) -> State:
        factors, _ = bfly.factor(operator.as_matrix(), return_info=True)
        return factors, eqx.internal.Static((False, False))

    def compute(self, state: State, vector: Any, options: Any) -> tuple[Any, Any, dict[str, Any]]:
        factors, (transposed, conjugated) = state[0], state[1].value
        flip = jnp.conj if conjugated else lambda x: x
        b, unravel = ravel_pytree(vector)
        x, info = factors.solve(flip(b), "T" if transposed else "N", return_info=True)
        usable = info <= bfly.Info.ILL_CONDITIONED  # Newton's iteration corrects the rest
        result = lx.RESULTS.where(usable, lx.RESULTS.successful, lx.RESULTS.singular)
        return unravel(flip(x)), result, {}

    def transpose(self, state: State, options: Any) -> tuple[State, Any]:
        transposed, conjugated = state[1].value
        return (state[0], eqx.internal.Static((not transposed, conjugated))), options

    def conj(self, state: State, options: Any) -> tuple[State, Any]:
        transposed, conjugated = state[1].value
        return (state[0], eqx.internal.Static((transposed, not conjugated))), options

    def assume_full_rank(self) -> bool:
        return True


def robertson(t: jax.Array, y: jax.Array, rate: jax.Array) -> jax.Array:
    slow, fast, fastest = rate * y[0], 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
    return jnp.stack([fast - slow, slow - fast - fastest, fastest])


def integrate(rate: jax.Array, linear_solver: lx.AbstractLinearSolver) -> jax.Array:
    """The concentrations at t = 40."""
    newton = diffrax.VeryChord(rtol=1e-8, atol=1e-10, linear_solver=linear_solver)
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(robertson),
        diffrax.Kvaerno5(root_finder=newton),
        t0=0,
        t1=40,
        dt0=1e-4,
        y0=jnp.array([1.0, 0, 0]),
        args=rate,
        stepsize_controller=diffrax.PIDController(rtol=1e-8, atol=1e-10),
    )
    return solution.ys[0]


if __name__ == "__main__":
    rates = jnp.linspace(0.04, 0.08, 100)
    ends = jax.jit(jax.vmap(lambda rate: integrate(rate, Bfly())))(rates)
    print(f"at the rate {rates[0]}: {ends[0, 0]:.7f} {ends[0, 1]:.7e} {ends[0, 2]:.7f}")
