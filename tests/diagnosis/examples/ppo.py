"""Proximal policy optimisation on a corridor, with the whole of training under one `jit`."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState

ENVS, STEPS, UPDATES, EPOCHS, MINIBATCHES = 4, 8, 3, 2, 2
GAMMA, LAMBDA, CLIP = 0.99, 0.95, 0.2


class ActorCritic(nn.Module):
    @nn.compact
    def __call__(self, observation):
        logits = nn.Dense(2)(nn.tanh(nn.Dense(8)(observation)))
        value = nn.Dense(1)(nn.tanh(nn.Dense(8)(observation)))
        return logits, jnp.squeeze(value, -1)


class Transition(NamedTuple):
    observation: jax.Array
    action: jax.Array
    log_prob: jax.Array
    value: jax.Array
    reward: jax.Array
    done: jax.Array


def reset(key):
    return jax.random.uniform(key, (1,), minval=-0.3, maxval=0.3)


def move(key, position, action):
    slip_key, reset_key = jax.random.split(key)
    position = position + 0.4 * (2 * action - 1) + 0.05 * jax.random.normal(slip_key, (1,))
    done = jnp.abs(position[0]) > 1
    reward = jnp.where(done, jnp.sign(position[0]), 0.0)
    return jnp.where(done, reset(reset_key), position), reward, done


def log_prob_of(logits, action):
    return jnp.take_along_axis(jax.nn.log_softmax(logits), action[:, None], axis=-1)[:, 0]


def advantages_of(path, last_value):
    def back(carry, step):
        advantage, next_value = carry
        delta = step.reward + GAMMA * next_value * (1 - step.done) - step.value
        advantage = delta + GAMMA * LAMBDA * (1 - step.done) * advantage
        return (advantage, step.value), advantage

    return jax.lax.scan(back, (jnp.zeros_like(last_value), last_value), path, reverse=True)[1]


def train(key):
    network = ActorCritic()
    key, init_key, reset_key = jax.random.split(key, 3)
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(3e-3, eps=1e-5))
    params = network.init(init_key, jnp.zeros(1))
    state = TrainState.create(apply_fn=network.apply, params=params, tx=optimiser)

    def act(runner, _):
        state, observation, key = runner
        key, action_key, move_key = jax.random.split(key, 3)
        logits, value = network.apply(state.params, observation)
        action = jax.random.categorical(action_key, logits)
        after, reward, done = jax.vmap(move)(jax.random.split(move_key, ENVS), observation, action)
        step = Transition(observation, action, log_prob_of(logits, action), value, reward, done)
        return (state, after, key), step

    def learn(state, batch):
        path, advantage, target = batch

        def loss_of(params):
            logits, value = network.apply(params, path.observation)
            ratio = jnp.exp(log_prob_of(logits, path.action) - path.log_prob)
            scaled = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            gain = jnp.minimum(ratio * scaled, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * scaled).mean()
            value_loss = 0.5 * jnp.square(value - target).mean()
            entropy = -(jax.nn.softmax(logits) * jax.nn.log_softmax(logits)).sum(-1).mean()
            return -gain + 0.5 * value_loss - 0.01 * entropy, (value_loss, entropy)

        losses, grads = jax.value_and_grad(loss_of, has_aux=True)(state.params)
        return state.apply_gradients(grads=grads), losses

    def update(runner, _):
        (state, observation, key), path = jax.lax.scan(act, runner, length=STEPS)
        _, last_value = network.apply(state.params, observation)
        advantage = advantages_of(path, last_value)
        batch = path, advantage, advantage + path.value
        batch = jax.tree.map(lambda x: x.reshape(STEPS * ENVS, *x.shape[2:]), batch)

        def epoch(carry, _):
            state, key = carry
            key, order_key = jax.random.split(key)
            order = jax.random.permutation(order_key, STEPS * ENVS).reshape(MINIBATCHES, -1)
            shuffled = jax.tree.map(lambda x: jnp.take(x, order, axis=0), batch)
            state, losses = jax.lax.scan(learn, state, shuffled)
            return (state, key), losses

        (state, key), _ = jax.lax.scan(epoch, (state, key), length=EPOCHS)
        return (state, observation, key), path.reward.mean()

    observation = jax.vmap(reset)(jax.random.split(reset_key, ENVS))
    return jax.lax.scan(update, (state, observation, key), length=UPDATES)


if __name__ == "__main__":
    _, rewards = jax.jit(train)(jax.random.key(30))
    print("mean reward of each update", rewards)
