"""The curvature of a network's training objective, from which its effective size follows."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from neurogrow import Differentiable, Network, Objective, Task, TrainingError
from neurogrow.toolkit import Array, Index, hat_functions

MAX_PARAMETERS = 5000
"""A square matrix of this size takes 200 MB."""
BLOCK_VALUES = 2_000_000
JITTER = 1e-10
"""The share by which the diagonal is raised, so that a direction which changes no output can be inverted."""


class Curvature:
    """The Hessian H = JᵀJ + λ of `Σ loss + λ‖w‖²/2`, where J holds the outputs' derivatives by the parameters.

    This Gauss-Newton form is exact for a linear model, and is never negative, even where training stopped short
    of a minimum. The loss is backprop's default. Only the parameters of `neurons` count, by default those of all.
    They are the `objective`'s, so a curve has hats.
    """

    def __init__(self, network: Network, task: Task, neurons: Iterable[str] | None = None) -> None:
        if not network.differentiable:
            raise TrainingError("the network has units with no derivative, so its curvature is not defined")
        trained = list(network.neurons if neurons is None else neurons)
        if (size := sum(network[name].n_parameters for name in trained)) > MAX_PARAMETERS:
            raise TrainingError(
                f"the network has {size:,} parameters, and the effective number is computed for at "
                f"most {MAX_PARAMETERS:,}; use `validation`, or `{{name: gcv, parameters: counted}}`"
            )
        self.task = task
        self.objective = Objective(network, trained, task, weight_decay=network.weight_decay, compiled=False)
        self.function = self.objective.function
        self.decay: Array = self.objective.decay * task.weights.sum()

    def inverse(self, parameters: Array, among: Index | slice = slice(None)) -> tuple[Array, Array]:
        """H⁻¹ for the parameters `among`, the others held still; and what was added to the diagonal of JᵀJ."""
        from scipy.linalg import lapack

        hessian = _gram(rows[:, among] for rows in self._by_parameters(parameters, self._fisher_factors))
        added = self.decay[among] + JITTER * hessian.diagonal() + 1e-100
        np.fill_diagonal(hessian, hessian.diagonal() + added)
        factor, failed = lapack.dpotrf(hessian, lower=True, overwrite_a=True)
        if failed:
            raise TrainingError("the network's derivatives are not finite on these rows")
        inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        for column in range(1, len(inverse)):
            inverse[:column, column] = inverse[column, :column]
        return inverse, added

    def effective_parameters(self) -> float:
        """tr(JᵀJ·H⁻¹), which is Σ κ/(κ + λ) over the eigenvalues of JᵀJ where all parameters decay."""
        inverse, added = self._at_weights
        return float(len(added) - added @ inverse.diagonal())

    def sandwich(self) -> float:
        """tr(G·H⁻¹), where G sums g·gᵀ over the rows, and g is the gradient of one row's share of the objective."""
        parameters, weights = self.objective.start, self.task.weights
        pull = self.decay * parameters / weights.sum()
        spread = _gram(self._by_parameters(parameters, self._slopes, pull))
        inverse = self._at_weights[0]
        return float(2 * np.einsum("ij,ij", spread, inverse) - spread.diagonal() @ inverse.diagonal())

    @cached_property
    def _at_weights(self) -> tuple[Array, Array]:
        return self.inverse(self.objective.start)

    def _slopes(self, fields: Array, outputs: Array, targets: Array) -> Iterator[Array]:
        probability = self.objective.probability
        yield outputs - targets if probability is None else probability.cross_entropy(fields, targets)[1]

    def _fisher_factors(self, fields: Array, outputs: Array, targets: Array) -> Iterator[Array]:
        """Slopes whose outer products add up to each row's second derivative of the loss."""
        probability = self.objective.probability
        for place, only in enumerate(np.eye(targets.shape[1])):
            chosen = np.broadcast_to(only, targets.shape)
            if probability is None:
                yield chosen
            elif probability.joint:
                yield np.sqrt(outputs[:, [place]]) * probability.cross_entropy(fields, chosen)[1]
            else:
                no, yes = (probability.cross_entropy(fields, level * chosen)[1] for level in (0, 1))
                yield chosen * np.sqrt(np.abs(no * yes))

    def _by_parameters(
        self, parameters: Array, slopes: Callable[[Array, Array, Array], Iterator[Array]], offset: Array | None = None
    ) -> Iterator[Array]:
        """Slopes by the outputs, carried back row by row and scaled by √weight: blocks of (rows, parameters)."""
        function, outputs = self.function, self.function.plan.outputs
        heights = self.objective.hats.to_heights(parameters)
        size = max(1, BLOCK_VALUES // max(len(function.store), function.plan.n_slots))
        for start in range(0, len(self.task), size):
            rows = slice(start, start + size)
            done = function.forward(heights, self.objective.inputs[rows])
            for given in slopes(done.fields[:, outputs], done.values[:, outputs], self.objective.targets[rows]):
                deltas = np.zeros_like(done.values)
                function.backward(done, given, by_field=self.objective.probability is not None, deltas=deltas)
                gradients = self.objective.hats.chain(_row_gradients(function, done.values, deltas))
                if offset is not None:
                    gradients += offset
                gradients *= np.sqrt(self.task.weights[rows, None])
                yield gradients


def _row_gradients(function: Differentiable, values: Array, deltas: Array) -> Array:
    """From each row's slopes by the neurons' fields to its slopes by the parameters."""
    parts = []
    for layer in function.layers:
        delta, signals = deltas.T[layer.slots, None], values.T[None, layer.sources]
        if layer.knots is not None:
            parts += [delta * hat_functions(signals[0, 0], layer.knots).T, delta]
        elif layer.look_up:
            times_named = sum(np.floor(indices) == np.arange(layer.weights.size)[:, None] for indices in signals[0])
            parts += [delta * times_named, delta]
        elif layer.centres is None:
            parts += [delta * signals, delta]
        else:
            offsets = signals - layer.centres[:, :, None]
            parts += [delta * offsets**2, delta, -2 * delta * offsets * layer.weights[:, :, None]]
    return np.concatenate([part.reshape(-1, len(values)) for part in parts])[function.free].T


def _gram(blocks: Iterator[Array]) -> Array:
    """The lower triangle of Σ BᵀB, summed in place."""
    from scipy.linalg.blas import dsyrk

    total = dsyrk(1.0, next(blocks), trans=1, lower=1)
    for block in blocks:
        total = dsyrk(1.0, block, beta=1.0, c=total, trans=1, lower=1, overwrite_c=1)
    return np.asarray(total)
