import optax

optimiser = optax.sgd(0.1)
optimiser.zero_grad()  # ! torch-model: Drop it  # ! cure: pass
