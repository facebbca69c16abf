import sys

from elmlab.common.files import PACKAGE
from elmlab.pipeline.fingerprints import _imports, estimator_digest


def test_a_methods_digest_follows_its_files_and_nothing_else(tmp_path, monkeypatch):
    files = {
        "one/kit/__init__.py": "",
        "one/kit/model.py": "from far_helper import K\nfrom . import near\ndef fit(): import xlwt\n",
        "one/kit/near.py": "",
        "two/far_helper.py": "K = 1\n",
        "two/unrelated.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in ("one", "two"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    monkeypatch.delitem(sys.modules, "xlwt", raising=False)
    before = estimator_digest("kit.model.Model")
    __import__("xlwt")
    assert estimator_digest("kit.model.Model") == before
    for name, text in files.items():
        (tmp_path / name).write_text(text + "# edited\n")
        earlier = before
        before = estimator_digest("kit.model.Model")
        assert (before == earlier) == ("unrelated" in name)


def test_no_import_of_our_own_escapes_the_shortcut():
    for path in PACKAGE.rglob("*.py"):
        as_ours, parsed_whole = (_imports(path, module, "") for module in ("elmlab.module", "other.module"))
        assert as_ours == {name for name in parsed_whole if name.startswith(("elmlab", "other"))}, path
