from rorqual.read import body


def test_chunk_sizes_are_read_as_libcurl_reads_them():
    assert b"".join(body.dechunk(iter([b"2x\r\nhe\r\n3\t;a\r\nllo\r\n0\r\n\r\n"]))) == b"hello"
