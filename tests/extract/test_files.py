import pytest
from turnlens.extract.files import read_text
from turnlens.extract.problems import InputError

TEXT = "Q: Zoë’s “café”?\nA: °yes°… £5 – É’s\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_supported_encodings_give_the_same_text(tmp_path, encoding, newline):
    (tmp_path / "a.txt").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(tmp_path / "a.txt") == TEXT


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"Q: so\r\n" * 500 + "A: didn’t\r\n".encode() + b"Q: caf\xe9", 502),
        ("Q: café\n".encode() + b"A: didn\x92t", 2),
        ("Q: so\rA: I didn’t".encode("mac_roman"), 2),
        ("Q: so\nA: Привет".encode("cp1251"), 2),
        ("Q: so\nA: こんにちは".encode("shift_jis"), 2),
        ("Q: so".encode("utf-16-le"), 1),
    ],
)
def test_other_bytes_are_refused_at_their_line(tmp_path, content, line):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError) as error:
        read_text(tmp_path / "a.txt")
    assert error.value.problems[0].line == line
