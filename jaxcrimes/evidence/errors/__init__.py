"""An exception, and the call and the values behind it."""
