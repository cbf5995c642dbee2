from brats_viewer.cli import main


def lines_of(capsys):
    return {line[9:23].strip(): (line[:9].strip(), line[23:]) for line in capsys.readouterr().out.splitlines()}


def test_a_sound_install_has_no_problem(capsys, home):
    assert main(["doctor"]) == 0
    found = lines_of(capsys)
    assert {"GPU", "OpenGL", "Decoders", "Segmentation", "Survival", "Fonts", "Case store"} <= found.keys()
    assert "Not installed: cascade" in found["Segmentation"][1]
    assert found["Fonts"][1].startswith("Reports can print Latin, Greek, Cyrillic")
    assert f"{home}: 0 stored" in found["Case store"][1]
    assert not home.exists()


def test_a_data_folder_that_cannot_be_written_is_a_problem(capsys, home, monkeypatch):
    home.touch()
    monkeypatch.setenv("DISPLAY", "")
    assert main(["doctor"]) == 1
    assert lines_of(capsys)["Case store"][0] == "problem"
