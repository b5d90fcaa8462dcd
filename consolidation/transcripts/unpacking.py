"""Turn a file into plain UTF-8: unpack gzip, zstd and zip, and convert UTF-16 and UTF-32."""

import codecs
import gzip
import io
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any, cast

from consolidation.text.decoding import encoding_of
from consolidation.transcripts import limits
from consolidation.transcripts.discovery import is_companion
from consolidation.transcripts.limits import MB, BadInputError

Stream = io.BufferedReader
_PACKED_TEXT = {".json", ".jsonl", ".ndjson", ".gz", ".zst"}


class _Chunks(io.RawIOBase):
    """A stream over an iterator of bytes."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def _stream(chunks: Iterator[bytes]) -> Stream:
    return cast(Stream, io.BufferedReader(_Chunks(chunks), MB))


class Unpacker:
    """Unpacks one file, and stops if its contents grow past the limit for the file's size."""

    def __init__(self, size: int) -> None:
        for_size = max(limits.RECORD_BYTES, size * limits.UNPACKED_RATIO)
        self._limit = min(limits.UNPACKED_BYTES, for_size)
        self._unpacked = 0

    @property
    def exhausted(self) -> bool:
        return self._unpacked > self._limit

    def parts(self, file: Stream) -> Iterator[tuple[str, Stream]]:
        """Yield the file itself with the name "", or each JSON member of a zip with its name."""
        if not file.peek(4).startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield "", file
            return
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise BadInputError(f"The zip is damaged ({error}). Download it again.") from None
        with archive:
            for member in archive.infolist():
                name = PurePosixPath(member.filename)
                wanted = name.suffix.lower() in _PACKED_TEXT and not is_companion(name.name)
                if wanted and not self.exhausted:
                    yield member.filename, _stream(self._counted(_member(archive, member)))

    def plain(self, stream: Stream) -> Stream:
        """Return a part as UTF-8 with line feeds. It is the same object if it already was."""
        head = stream.peek(MB)  # Each peek copies the whole buffer, so one serves while it can.
        if head.startswith(b"\x1f\x8b"):
            stream = _stream(self._counted(_pieces(gzip.GzipFile(fileobj=stream))))
            head = stream.peek(MB)
        elif head.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
            stream = _stream(self._counted(_zstd(stream)))
            head = stream.peek(MB)
        encoding = encoding_of(head[:4])
        if not encoding.startswith("utf-8") and head[:4].strip(b"\0"):
            text = codecs.iterdecode(_pieces(stream), encoding, "replace")
            stream = _stream(piece.encode() for piece in text)
            head = stream.peek(MB)
        if b"\n" not in head and b"\r" in head.rstrip():
            stream = _stream(piece.replace(b"\r", b"\n") for piece in _pieces(stream))
        return stream

    def _counted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Pass the chunks on, and raise `BadInputError` past the limit or at damage."""
        try:
            for chunk in chunks:
                self._unpacked += len(chunk)
                if self.exhausted:
                    raise BadInputError(
                        f"It unpacks to more than {self._limit // MB:,} MB, the limit for its "
                        "size. If it is a transcript, unpack it yourself."
                    )
                yield chunk
        except BadInputError:
            raise
        except Exception as error:  # Each codec has exceptions of its own.
            raise BadInputError(
                f"It cannot be unpacked to the end ({error}). Copy or download it again."
            ) from None


def _pieces(stream: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    """Yield what each read gives, so that all before a damaged place is delivered."""
    while piece := cast(io.BufferedIOBase, stream).read1(MB):
        yield piece


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadInputError("It is packed by a method other than deflate. Unpack it yourself.")
    if member.flag_bits & 1:
        raise BadInputError("It is encrypted. Unpack it yourself.")
    with archive.open(member) as stream:
        yield from _pieces(stream)


def _zstd(stream: Stream) -> Iterator[bytes]:
    """Unpack zstd frame by frame. Small reads bound the output, and a cut frame is noticed."""
    import zstandard

    frame = zstandard.ZstdDecompressor().decompressobj()
    while packed := stream.read(2048):
        while packed:
            if frame.eof:
                frame = zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(packed)
            packed = frame.unused_data
    if not frame.eof:
        raise EOFError("the file is cut short")
