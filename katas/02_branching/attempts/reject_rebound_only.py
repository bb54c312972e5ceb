# Keeps the other branch.
# Fails: invariants


def strut_force(compression, velocity):
    return 900 * compression + 200 * velocity
