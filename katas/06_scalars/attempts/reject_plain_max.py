# One network both chooses and values.
# Fails: values


def td_target(reward, online_q, target_q):
    return reward + 0.9 * target_q.max()
