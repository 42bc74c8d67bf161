import pytest
from turnlens.extract.readers import read_corpus


@pytest.fixture
def read_file(tmp_path):
    """Return a function that writes one file and reads it as a Corpus. `labels` are the declared speakers."""

    def read_file(name, content, labels=(), **options):
        path = tmp_path / name
        if hasattr(content, "save"):
            content.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        speakers = {"adult": labels[:1], "child": labels[1:2], "ignore": labels[2:]}
        return read_corpus(path, speakers=speakers, **options)

    return read_file


@pytest.fixture
def read_utterances(read_file):
    """Return a function that gives the utterances of one file, which must have no errors."""

    def read_utterances(*arguments, **options):
        corpus = read_file(*arguments, **options)
        assert [str(problem) for problem in corpus.problems if problem.severity == "error"] == []
        return corpus.utterances

    return read_utterances


@pytest.fixture
def read_error(read_file):
    """Return a function that gives the one error for which a file is refused."""

    def read_error(name, *arguments, **options):
        corpus = read_file(name, *arguments, **options)
        (problem,) = corpus.problems
        assert corpus.utterances.empty and problem.severity == "error" and problem.file == name
        return problem

    return read_error


@pytest.fixture(scope="session")
def format_textgrid():
    """Return a function that formats (tier name, [(start, end, label), ...]) pairs as a long TextGrid."""

    def format_textgrid(*tiers):
        lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", "xmax = 9999"]
        lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
        for number, (name, intervals) in enumerate(tiers, 1):
            lines += [f"  item [{number}]:", '    class = "IntervalTier"', f'    name = "{name}"']
            lines += ["    xmin = 0", "    xmax = 9999", f"    intervals: size = {len(intervals)}"]
            for index, (start, end, label) in enumerate(intervals, 1):
                lines += [f"    intervals [{index}]:", f"      xmin = {start}", f"      xmax = {end}"]
                lines += ['      text = "' + label.replace('"', '""') + '"']
        return "\n".join(lines)

    return format_textgrid
