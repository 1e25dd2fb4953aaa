"""Ridge regression and its complexity criteria from the textbook formulas, to check the criteria against."""

import numpy as np
import pandas as pd

import neurogrow as ng


def solve(X, y, decay):
    """The design matrix, the penalty, which spares the bias, and the weights that minimise SSE + decay·‖w‖²."""
    design = np.column_stack([np.ones(len(X)), X])
    penalty = decay * np.diag([0.0] + [1.0] * X.shape[1])
    return design, penalty, np.linalg.solve(design.T @ design + penalty, design.T @ y)


def closed_forms(X, y, decay):
    design, penalty, w = solve(X, y, decay)
    n, residuals = len(y), design @ w - y
    mse = np.mean(residuals**2)
    p = np.trace(design @ np.linalg.solve(design.T @ design + penalty, design.T))
    gradients = 2 * residuals[:, None] * design + 2 * penalty @ w / n
    G, Q = gradients.T @ gradients / n, 2 * (design.T @ design + penalty) / n
    return {
        "parameters": p,
        "mse": mse,
        "fpe": mse * (1 + p / n) / (1 - p / n),
        "gcv": mse / (1 - p / n) ** 2,
        "gpe": mse + 2 * (n * mse / (n - p)) * p / n,
        "nic": mse + w @ penalty @ w / n + np.trace(G @ np.linalg.inv(Q)) / n,
    }


def ridge_model(X, y, decay):
    """A model and its table. It starts at the ridge solution, where backprop stays if its objective is the same."""
    names = [f"x{n}" for n in range(X.shape[1])]
    table = pd.DataFrame(X, columns=names).assign(y=y)
    w = solve(X, y, decay)[2].tolist()
    neuron = {"activation": "linear", "bias": w[0], "weights": dict(zip(names, w[1:], strict=True))}
    network = {"inputs": names, "neurons": {"y": neuron}, "outputs": ["y"]}
    rule = {"name": "backprop", "optimizer": "lbfgs", "weight_decay": decay}
    return ng.fit({"version": 1, "network": network, "rule": rule}, table=table), table
