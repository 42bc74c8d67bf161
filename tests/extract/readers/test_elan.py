import pympi
import pytest
from turnlens.extract.problems import ProblemKind

TURNS = [("INT", 1000, 2000, "what fell"), ("CHI", 3000, 4000, "the lamp"), ("INT", 5000, 6000, "who saw")]
EXPECTED = [[speaker, start / 1000, end / 1000, text] for speaker, start, end, text in TURNS]


def build_document(top_name, layers):
    """Build a top tier for each speaker, and the dependent `layers`: a text function by tier name."""
    document = pympi.Eaf()
    document.add_linguistic_type("symbolic", "Symbolic_Association", False)
    for speaker in ("INT", "CHI"):
        document.add_tier(top_name.format(speaker), part=speaker)
        for name in list(layers)[1:]:
            document.add_tier(name.format(speaker), "symbolic", top_name.format(speaker), part=speaker)
    for speaker, start, end, text in TURNS:
        top = top_name.format(speaker)
        document.add_annotation(top, start, end, layers[""](text))
        for name in list(layers)[1:]:
            document.add_ref_annotation(name.format(speaker), top, start + 1, layers[name](text))
    return document


@pytest.fixture
def read_document(tmp_path, read_utterances):
    def read_document(document, **options):
        document.to_file(str(tmp_path / "source.eaf"))
        text = (tmp_path / "source.eaf").read_text().replace("xsi:noNamespaceSchemaLocation", "OTHER")
        return read_utterances("07.eaf", text, ["INT", "CHI"], **options)

    return read_document


@pytest.mark.parametrize(
    ("top_name", "layers"),
    [
        ("{}", {"": str, "translation@{}": str.upper, "words@{}": str.upper}),
        ("tx@{}", {"": str}),
        ("Tier of {}", {"": str}),
        ("{}", {"": lambda _: "s07.001", "gloss@{}": str.upper, "transcription@{}": str}),
        ("ref@{}", {"": lambda _: "a", "ft@{}": lambda text: f"{text} in short", "tx@{}": str}),
        ("{}", {"": lambda _: "", "{} tokens": str, "{} code": lambda _: "x"}),
    ],
)
def test_speech_is_read_once_from_whichever_tier_holds_it(read_document, top_name, layers):
    rows = read_document(build_document(top_name, layers))
    assert rows[["speaker", "start", "end", "text"]].to_numpy().tolist() == EXPECTED


def test_phases_and_codes_on_symbolic_tiers(read_document):
    layers = {
        "": str,
        "phase@{}": lambda text: "Recall" if "who" in text else "Rapport",
        "qtype@{}": lambda text: text[:3],
    }
    rows = read_document(build_document("{}", layers), turn_columns=["qtype"])
    assert rows["phase"].tolist() == ["rapport", "rapport", "recall"]
    assert rows["code:qtype"].tolist() == ["wha", "the", "who"]


def test_codes_on_an_independent_tier_go_by_overlap(read_document):
    document = build_document("{}", {"": str})
    document.add_tier("Question type")
    document.add_annotation("Question type", 900, 3100, "WH")
    document.add_annotation("Question type", 5800, 7000, "YN")
    assert read_document(document, turn_columns=["question_type"])["code:question_type"].tolist() == [
        "WH",
        "",
        "YN",
    ]


def test_other_xml_is_refused(read_error):
    assert read_error("07.eaf", "<html/>").kind == ProblemKind.UNREADABLE_FILE
