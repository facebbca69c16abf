"""What the subcommands do. `cli.py` imports each only when it is called."""
