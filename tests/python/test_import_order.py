"""TensorFlow shows its own RE2, BoringSSL, zstd and more to all that is loaded after it."""

import re

from processes import run_python


def test_feedmill_works_after_tensorflow_and_binds_to_none_of_its_libraries(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "bindings")
    monkeypatch.setenv("LD_DEBUG_OUTPUT", str(tmp_path / "bindings"))
    program = """
        words = fm.Dataset.from_tensor_slices(["ab", "cb"]).shuffle()
        words.map(fm.strings.regex_replace(fm.element, "(.)b", r"\\1")).save(sys.argv[1])
        print(sorted(fm.Dataset.load(sys.argv[1])))
    """
    prelude = "import os, sys; os.dup2(os.open(os.devnull, os.O_WRONLY), 2)\n"
    prelude += "import tensorflow, feedmill as fm\n"
    assert run_python(program, tmp_path / "saved", prelude=prelude) == "[b'a', b'c']"
    log = "".join(path.read_text() for path in tmp_path.glob("bindings.*"))
    bound = re.findall(r"file \S*(?:feedmill/\S*|libre2\S*) .* to (\S+) .* symbol `(\w+)", log)
    assert len(bound) > 100
    standard = re.compile(r"_Z(T[ISVT])?N?K?S[tasod]|_Z[dn][lwa]|__cxa|__gxx|_ZTVN10__cxxabi")
    assert not [name for file, name in bound if "tensorflow" in file and not standard.match(name)]
