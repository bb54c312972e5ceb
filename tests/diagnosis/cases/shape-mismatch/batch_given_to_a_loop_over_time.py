import jax
import jax.numpy as jnp

mixing = jnp.ones((5, 2))


def final_mood(diary, decay):
    def live(mood, day):
        return update(mood, day, decay), None

    return jax.lax.scan(live, jnp.zeros(5), diary)[0]


def update(mood, day, decay):
    return decay * mood + mixing @ day  # ! origin


diaries = jnp.ones((3, 7, 2))
moods = final_mood(diaries, 0.5)  # ! shapes-differ: `jax.vmap(final_mood, in_axes=(0, None))(diaries, 0.5)`  # ! cure: moods = jax.vmap(final_mood, in_axes=(0, None))(diaries, 0.5)
