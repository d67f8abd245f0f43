"""From a protocol and the chosen plugins to finished runs."""
