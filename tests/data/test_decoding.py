import pytest

from tomflow_core.errors import TomflowError
from tomflow_data.decoding import read_text

WESTERN = [
    *("Zoë", "Ann\u2019s ball", "He says “fine”.", "It costs €5.", "£5", "3 \xd7 4", "Sam\xa0left…", "Ann™"),
    *("sì", "Perché è uscito?", "Cosa farà Maria?", "Wo ist der Schlüssel?", "Größe", "„Schön“", "Öl"),
    *("I\u2019m", "Bahá\u2019í", "à la", "può essere", "Introduïu una data vàlida.", "Ásýndir", "Viimeisimmät"),
]
CHINESE = "小红离开了房间。小明把球移到了篮子里。"


def read(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    return read_text(tmp_path / "a.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_short_file_with_one_special_letter(tmp_path, encoding):
    for text in (f"question,answer\nWho?,{cell}" for cell in WESTERN):
        assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_chinese(tmp_path, encoding):
    text = f"question,answer\n{CHINESE},篮子\n"
    assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("cell", "encoding"), [("小紅離開了房間。小明把球移到了籃子裡。", "big5"), ("그녀는 방을 나갔습니다.", "cp949")]
)
def test_other_scripts(tmp_path, cell, encoding):
    assert read(tmp_path, f"question\n{cell}".encode(encoding)) == f"question\n{cell}"


@pytest.mark.parametrize("cell", ["CH₂=CHCH₂Cl", '<meta charset="windows-1252"> Zoë', "\x1b[31mA\x1b[0m", "é→Ж}"])
def test_utf_8_is_not_taken_for_anything_else(tmp_path, cell):
    assert read(tmp_path, f"response\n{cell}".encode()) == f"response\n{cell}"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_special_letter_may_come_late(tmp_path, encoding):
    text = "Where will Sam look?,box\n" * 20_000 + "Who?,Zoë\n"
    assert read(tmp_path, text.encode(encoding)) == text


def test_a_nul_is_refused_with_its_line(tmp_path):
    with pytest.raises(TomflowError, match="line 2 has a NUL"):
        read(tmp_path, b"question,answer\nWhere will Sam look?,the box\0\n")


def test_only_a_code_page_is_announced_and_only_once(tmp_path, capsys):
    assert read(tmp_path, b"question,answer\nWho?,Ann\x1a") == "question,answer\nWho?,Ann"
    read(tmp_path, "question,answer\nWho?,Zoë".encode())
    assert not capsys.readouterr().err
    for _ in range(2):
        read(tmp_path, "question,answer\nWho?,Zoë".encode("cp1252"))
    assert capsys.readouterr().err.count('is read as cp1252, as in "er Who?,Zoë"') == 1


@pytest.mark.parametrize("content", [bytes(range(256)), b"\x89PNG\r\n\x1a\n" + bytes(40), b"question\nZo\x81\n"])
def test_what_is_no_text_is_refused(tmp_path, content):
    with pytest.raises(TomflowError, match="Save it as UTF-8"):
        read(tmp_path, content)
