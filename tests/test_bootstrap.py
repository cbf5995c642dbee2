"""What bootstrap would install. No program is started."""

import importlib.util
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def bootstrap(tmp_path):
    """On a supported Linux computer. `calls` has the commands, and those with the word `failing` fail."""
    spec = importlib.util.spec_from_file_location("bootstrap", Path(__file__).parents[1] / "packaging/bootstrap.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.ENVIRONMENT, module.calls, module.failing, module.programs = tmp_path, [], "nothing", {}

    def call(command, **_):
        module.calls.append(" ".join(map(str, command[1:])))
        return int(module.failing in module.calls[-1])

    def check_output(command, **_):
        if command[0] not in module.programs:
            raise FileNotFoundError
        return module.programs[command[0]].encode()

    module.subprocess = SimpleNamespace(**vars(subprocess) | {"call": call, "check_output": check_output})
    module.sys = SimpleNamespace(
        platform="linux", version="[64 bit (AMD64)]", executable="python", argv=["bootstrap.py"], exit=module.sys.exit
    )
    module.platform = SimpleNamespace(
        machine=lambda: "arm64" if module.sys.platform == "darwin" else "x86_64",
        libc_ver=lambda: ("glibc", "2.36"),
        mac_ver=lambda: ("15.1",),
        python_version_tuple=lambda: ("3", "12", "1"),
    )
    return module


@pytest.mark.parametrize(
    ("system", "gpu", "flag", "build"),
    [
        ("linux", None, [], "cpu"),
        ("linux", "580.65.06, 9.0\n", [], "cu130"),
        ("win32", "581.29, 8.9\r\n", [], "cu130"),
        ("win32", None, [], "cpu"),
        ("linux", "550.54.15, 8.6\n", [], "cu126"),
        ("linux", "580.65.06, 6.1\n", [], "cu126"),
        ("linux", "510.47, 8.6\n", [], "cpu"),
        ("linux", "580.65.06, 9.0\n", ["--torch", "cpu"], "cpu"),
        ("linux", None, ["--torch=cuda"], "cu130"),
        ("linux", None, ["--torch", "default"], None),
        ("darwin", None, [], None),
    ],
)
def test_torch_suits_the_computer(bootstrap, system, gpu, flag, build):
    bootstrap.sys.platform, bootstrap.programs = system, {"nvidia-smi": gpu} if gpu else {}
    assert bootstrap.main([*flag, "demo", "--out", "a"]) == 0
    asked = [call.partition("--index-url=")[2] for call in bootstrap.calls if "--index-url" in call]
    assert asked == ([f"{bootstrap.TORCH_INDEX}/{build} torch==2.13.0+{build}"] if build else [])
    assert bootstrap.calls[-1] == "demo --out a"


def test_the_default_index_stands_in_and_later_starts_install_nothing(bootstrap, capsys):
    bootstrap.failing = "--index-url"
    assert bootstrap.main(["test", "-k", "x"]) == 0
    assert "default index" in capsys.readouterr().out
    assert any("torch==2.13.0 " in call and "pytest-xdist" in call for call in bootstrap.calls)
    bootstrap.calls.clear()
    assert bootstrap.main(["--help"]) == 0
    assert bootstrap.calls == ["--help"]


def test_a_failed_install_runs_nothing_and_is_tried_again(bootstrap):
    bootstrap.failing = "numpy"
    for _ in range(2):
        with pytest.raises(SystemExit):
            bootstrap.main(["demo"])
    assert "demo" not in bootstrap.calls


@pytest.mark.parametrize(
    ("system", "facts", "words"),
    [
        ("linux", {"python_version_tuple": ("3", "10", "4")}, "this is 3.10. Use:\n    python3.13 bootstrap.py"),
        ("linux", {"python_version_tuple": ("3", "15", "0")}, "needs Python 3.11 to 3.14"),
        ("linux", {"libc_ver": ("glibc", "2.28")}, "needs glibc 2.34"),
        ("linux", {"libc_ver": ("", "")}, "another C library"),
        ("linux", {"machine": "aarch64"}, "needs glibc 2.39"),
        ("darwin", {"machine": "x86_64"}, "Apple silicon"),
        ("darwin", {"mac_ver": ("13.6",)}, "macOS 14"),
    ],
)
def test_an_unsupported_system_is_told_at_once(bootstrap, system, facts, words):
    bootstrap.sys.platform, bootstrap.programs = system, {"python3.13": "Python 3.13.0"}
    for name, value in facts.items():
        setattr(bootstrap.platform, name, lambda value=value: value)
    with pytest.raises(SystemExit, match=words):
        bootstrap.main(["demo"])
    assert not bootstrap.calls
