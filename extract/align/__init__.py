"""Forced alignment of transcripts with recordings.

`aligner` and the modules that it imports require the `align` extra. `types`, `anchors`, `word_matching`,
`textgrid_io`, `external_formats` and `store` do not, so existing word times can be used without it.
"""
