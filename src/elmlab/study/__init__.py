"""What a study is: its config, task, metrics, splits and methods."""
