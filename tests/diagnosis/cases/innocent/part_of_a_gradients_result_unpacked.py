# ! raises ValueError
import jax

both = jax.value_and_grad(lambda w: (w * w, (w, 2 * w)), has_aux=True)
(loss, extras), grads = both(1.0)
first, second, third = extras  # ! not: gradient-unpacked
