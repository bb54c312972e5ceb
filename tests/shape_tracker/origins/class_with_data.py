import jax.numpy as jnp
import numpy as np


class Portfolio:
    def __init__(self, prices):
        returns = prices[1:] / prices[:-1] - 1
        self.covariance = np.cov(returns)  # origin
        self.mean = returns.mean(axis=0)

    def risk(self, weights):
        return jnp.sqrt(weights @ self.covariance @ weights)  # fails


prices = np.random.default_rng(3).uniform(90, 110, (30, 4))
Portfolio(prices).risk(jnp.full(4, 0.25))
