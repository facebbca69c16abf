"""Files and messages, for every layer. Imports nothing heavy until it is used."""
