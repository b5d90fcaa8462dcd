"""Bytes become text without a guess, and a file's text becomes the very same bytes."""

import pytest

from consolidation.text.decoding import Decoded, UndecodableError, decode, to_text

TEXT = "Renée is away.\r\nThe café is shut.\r\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_in_any_unicode_encoding_is_read_and_written_back_exactly(codec, mark):
    data = (mark + TEXT).encode(codec)
    assert to_text(data) == TEXT
    assert decode(data).text == TEXT.replace("\r", "")
    assert decode(data).encode() == data


def test_bytes_that_are_not_text_are_refused_with_the_cause_and_the_remedy():
    with pytest.raises(UndecodableError, match=r"not valid UTF-8: .* byte 4\. Save it as UTF-8"):
        decode(TEXT.encode("cp1252"))


def test_a_file_that_could_not_be_written_back_exactly_is_refused():
    with pytest.raises(UndecodableError, match="private-use"):
        decode("a\U0010fee9".encode())


def test_a_file_in_the_change_log_is_restored_with_its_bytes_that_were_not_utf8():
    assert Decoded("Ren\U0010fee9e").encode() == "Renée".encode("cp1252")
