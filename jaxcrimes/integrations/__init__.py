"""Front ends inside other programs: pytest and IPython."""
