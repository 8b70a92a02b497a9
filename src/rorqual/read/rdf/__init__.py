"""RDF in every form that the Web has it: bytes in, quads out."""
