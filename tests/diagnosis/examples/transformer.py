"""A character-level transformer in Flax NNX, with dropout, tied embeddings and sampling."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

TEXT = "the rain in the hills runs to the sea and rises again " * 4
LETTERS = sorted(set(TEXT))
WIDTH, HEADS, CONTEXT = 8, 2, 6


class Block(nnx.Module):
    def __init__(self, rngs):
        self.before_attention = nnx.LayerNorm(WIDTH, rngs=rngs)
        self.qkv = nnx.Linear(WIDTH, 3 * WIDTH, rngs=rngs)
        self.mix = nnx.Linear(WIDTH, WIDTH, rngs=rngs)
        self.before_mlp = nnx.LayerNorm(WIDTH, rngs=rngs)
        self.widen = nnx.Linear(WIDTH, 2 * WIDTH, rngs=rngs)
        self.narrow = nnx.Linear(2 * WIDTH, WIDTH, rngs=rngs)
        self.dropout = nnx.Dropout(0.1, rngs=rngs)

    def attend(self, x):
        batch, length, _ = x.shape
        q, k, v = jnp.split(self.qkv(x).reshape(batch, length, HEADS, -1), 3, axis=-1)
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / jnp.sqrt(q.shape[-1])
        is_past = jnp.tril(jnp.ones((length, length), bool))
        weights = jax.nn.softmax(jnp.where(is_past, scores, -jnp.inf))
        return self.mix(jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(x.shape))

    def __call__(self, x):
        x = x + self.dropout(self.attend(self.before_attention(x)))
        return x + self.dropout(self.narrow(nnx.gelu(self.widen(self.before_mlp(x)))))


class Transformer(nnx.Module):
    def __init__(self, rngs):
        self.letters = nnx.Embed(len(LETTERS), WIDTH, rngs=rngs)
        self.places = nnx.Embed(CONTEXT, WIDTH, rngs=rngs)
        self.block = Block(rngs)
        self.norm = nnx.LayerNorm(WIDTH, rngs=rngs)

    def __call__(self, tokens):
        x = self.letters(tokens) + self.places(jnp.arange(tokens.shape[1]))
        return self.letters.attend(self.norm(self.block(x)))


def loss_of(model, windows):
    logits = model(windows[:, :-1])
    loss = optax.softmax_cross_entropy_with_integer_labels(logits, windows[:, 1:]).mean()
    return loss, jnp.mean(logits.argmax(-1) == windows[:, 1:])


@nnx.jit
def train_step(model, optimiser, windows):
    (loss, accuracy), grads = nnx.value_and_grad(loss_of, has_aux=True)(model, windows)
    optimiser.update(model, grads)
    return loss, accuracy


@nnx.jit
def next_token(model, tokens, key):
    return jax.random.categorical(key, model(tokens[None])[0, -1] / 0.8)


def main():
    data = np.array([LETTERS.index(letter) for letter in TEXT])
    model = Transformer(nnx.Rngs(0))
    schedule = optax.warmup_cosine_decay_schedule(0.0, 1e-2, 2, 12)
    optimiser = nnx.Optimizer(model, optax.adamw(schedule), wrt=nnx.Param)
    rng = np.random.default_rng(0)
    for step in range(12):
        starts = rng.integers(len(data) - CONTEXT, size=4)
        loss, accuracy = train_step(
            model, optimiser, data[starts[:, None] + np.arange(CONTEXT + 1)]
        )
        if step % 4 == 0:
            print(f"step {step}: loss {loss.item():.3f}, accuracy {accuracy.item():.2f}")

    model.eval()
    tokens, key = data[:CONTEXT].tolist(), jax.random.key(1)
    for place in range(8):
        recent = jnp.array(tokens[-CONTEXT:])
        tokens.append(int(next_token(model, recent, jax.random.fold_in(key, place))))
    print("".join(LETTERS[token] for token in tokens))


if __name__ == "__main__":
    main()
