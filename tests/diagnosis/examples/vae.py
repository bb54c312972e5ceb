"""A variational autoencoder in Flax Linen, evaluated after each epoch with one fixed key."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.training.train_state import TrainState

PIXELS, LATENTS, BATCH = 16, 2, 8


class Encoder(nn.Module):
    @nn.compact
    def __call__(self, images):
        hidden = nn.relu(nn.Dense(12)(images))
        return nn.Dense(LATENTS)(hidden), nn.Dense(LATENTS)(hidden)


class Decoder(nn.Module):
    @nn.compact
    def __call__(self, codes):
        return nn.Dense(PIXELS)(nn.relu(nn.Dense(12)(codes)))


class Autoencoder(nn.Module):
    def setup(self):
        self.encoder = Encoder()
        self.decoder = Decoder()

    def __call__(self, images, key):
        mean, log_variance = self.encoder(images)
        codes = mean + jnp.exp(0.5 * log_variance) * jax.random.normal(key, mean.shape)
        return self.decoder(codes), mean, log_variance

    def generate(self, codes):
        return nn.sigmoid(self.decoder(codes))


def negative_elbo(params, images, key):
    logits, mean, log_variance = Autoencoder().apply({"params": params}, images, key)
    mismatch = optax.sigmoid_binary_cross_entropy(logits, images).sum(-1).mean()
    divergence = -0.5 * jnp.sum(1 + log_variance - mean**2 - jnp.exp(log_variance), -1).mean()
    return mismatch + divergence, {"mismatch": mismatch, "divergence": divergence}


@jax.jit
def train_step(state, images, key):
    grads, _ = jax.grad(negative_elbo, has_aux=True)(state.params, images, key)
    return state.apply_gradients(grads=grads)


@jax.jit
def evaluate(params, images, codes, key):
    loss, parts = negative_elbo(params, images, key)
    samples = Autoencoder().apply({"params": params}, codes, method=Autoencoder.generate)
    return loss, parts, samples


def main():
    rng = np.random.default_rng(0)
    images = (rng.random((40, PIXELS)) < np.linspace(0.1, 0.9, PIXELS)).astype(np.float32)
    train, test = images[:32], images[32:]

    key, init_key = jax.random.split(jax.random.key(0))
    params = Autoencoder().init(init_key, jnp.ones((BATCH, PIXELS)), key)["params"]
    state = TrainState.create(apply_fn=Autoencoder().apply, params=params, tx=optax.adam(1e-2))
    key, codes_key, evaluation_key = jax.random.split(key, 3)
    codes = jax.random.normal(codes_key, (4, LATENTS))

    for epoch in range(4):
        for rows in rng.permutation(len(train)).reshape(-1, BATCH):
            key, step_key = jax.random.split(key)
            state = train_step(state, train[rows], step_key)
        loss, parts, samples = evaluate(state.params, test, codes, evaluation_key)
        print(f"epoch {epoch}: loss {loss:.3f}, KL {parts['divergence']:.3f}, {samples.mean():.2f}")


if __name__ == "__main__":
    main()
