"""Small PDF files, made without a library."""

import zlib


def pdf_of(*pages, title="", trailer="", actions=()):
    """Each page is a line of text, or the bytes of its drawing. Every page has a link for each of the actions."""
    links = "".join(f"<</Subtype/Link/Rect[0 0 9 9]/A<<{action}>>>>" for action in actions)
    faces = {"F": "Helvetica", "B": "Helvetica-Bold", "M": "Courier"}
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{face}>>" for name, face in faces.items())
    font = f"/Resources<</Font<<{fonts}>>>>"
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Title({title})>>",
    ]
    for n, page in enumerate(pages):
        drawing = zlib.compress(page if isinstance(page, bytes) else f"BT/F 9 Tf 9 99 Td({page})Tj ET".encode(), 1)
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]{font}/Annots[{links}]/Contents {5 + 2 * n} 0 R>>"
        )
        objects.append(f"<</Length {len(drawing)}/Filter/FlateDecode>>stream\n{drawing.decode('latin-1')}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R{trailer}>>\n%%EOF".encode("latin-1")
