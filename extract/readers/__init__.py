"""Read transcripts of every supported format into one table of utterances."""

from .columns import infer_columns
from .directory import Corpus, read_corpus, read_transcripts
from .discovery import list_transcript_files

__all__ = ["Corpus", "infer_columns", "list_transcript_files", "read_corpus", "read_transcripts"]
