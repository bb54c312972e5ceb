"""The user's code: what its names stand for, and where its values come from and go."""
