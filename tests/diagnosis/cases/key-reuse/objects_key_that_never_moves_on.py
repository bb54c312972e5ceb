from jax import random


class Sensor:
    key = random.PRNGKey(1)

    def noise(self):
        return random.normal(self.key, (2,))  # ! repeated-key: `self.key`


sensor = Sensor()
readings = [sensor.noise() for _ in range(3)]
