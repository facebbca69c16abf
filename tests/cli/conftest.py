import pytest

from elmlab.cli import main

from reference import homes


@pytest.fixture
def elmlab(in_tmp_path, capsys):
    homes().to_csv("homes.csv", index=False)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run
