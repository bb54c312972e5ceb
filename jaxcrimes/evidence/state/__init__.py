"""The Python objects that outlive a call, and the changes that it makes to them."""
