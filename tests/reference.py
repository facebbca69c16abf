"""Slow, obvious versions of the numerics, which share no code with the library."""

import numpy as np
import pandas as pd
from scipy.special import expit


def friedman(n_rows, seed=0, n_inputs=6, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n_rows, n_inputs))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    return (X - 0.5) * 12**0.5, y + noise * rng.normal(size=n_rows)


def sinc(n_rows, seed=0, noise=0.2):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-10, 10, n_rows)
    return x[:, None], np.sinc(x / np.pi) + rng.uniform(-noise, noise, n_rows)


def rmse(predictions, y):
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def hidden_outputs(X, weights, bias, activation="sigmoid"):
    if activation == "rbf":
        return np.exp(-bias * ((X[:, :, None] - weights) ** 2).sum(axis=1))
    return {"sigmoid": expit, "tanh": np.tanh, "relu": lambda z: z.clip(0)}[activation](X @ weights + bias)


def hidden_of(model, X):
    scaled = (X - model.input_offset_) * model.input_factor_
    return hidden_outputs(scaled, model.hidden_weights_, model.hidden_bias_, model.activation_)


def least_squares(H, y, ridge=0.0, intercept=False):
    h_mean, y_mean = (H.mean(axis=0), y.mean()) if intercept else (np.zeros(H.shape[1]), 0.0)
    H, y = H - h_mean, y - y_mean
    if ridge:
        H, y = np.vstack([H, ridge**0.5 * np.eye(H.shape[1])]), np.r_[y, np.zeros(H.shape[1])]
    coef = np.linalg.lstsq(H, y, rcond=1e-12 if intercept and not ridge else None)[0]
    return coef, y_mean - h_mean @ coef


def brute_force_loo(H, y, ridge=0.0, intercept=False):
    residuals = np.empty(len(y))
    for i in range(len(y)):
        coef, offset = least_squares(np.delete(H, i, axis=0), np.delete(y, i), ridge, intercept)
        residuals[i] = y[i] - H[i] @ coef - offset
    return residuals


def homes(n_rows=120, seed=0):
    """A table with every kind of column. Its price is known up to noise of 5,000."""
    rng = np.random.default_rng(seed)
    area, town, day = (
        rng.uniform(30, 200, n_rows).round(1),
        rng.integers(3, size=n_rows),
        rng.integers(700, size=n_rows),
    )
    frame = pd.DataFrame({"area": area, "town": np.array(["Bern", "Genf", "Zug"])[town]})
    frame["sold"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D")
    frame["street"] = rng.integers(25, size=n_rows)
    frame["price"] = (2000 * area + 50_000 * town + 40 * day + rng.normal(0, 5000, n_rows)).round()
    return frame
