"""This package handles files and messages for every layer. It imports nothing heavy until that is used."""
