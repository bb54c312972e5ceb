import jax


class Tariff:
    def __init__(self):
        self.rate = 1.0

    @jax.jit
    def price(self, minutes):
        return self.rate * minutes


tariff = Tariff()
tariff.price(1.0)
tariff.rate = 2.0
tariff.price(1.0)
