"""Small EPUBs and PDFs, made for the tests."""

import io
import zipfile


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def epub_files(chapters, spine, guide=""):
    manifest = "".join(f'<item id="{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in chapters)
    return {
        "META-INF/container.xml": '<container xmlns="c"><rootfile full-path="OPS/book.opf"/></container>',
        "OPS/book.opf": f"""<package xmlns="p" xmlns:dc="d">
            <metadata><dc:title>The Lamp</dc:title><dc:creator>Anon</dc:creator><dc:language>en</dc:language></metadata>
            <manifest>{manifest}</manifest>
            <spine>{"".join(f'<itemref idref="{name}"/>' for name in spine)}</spine><guide>{guide}</guide></package>""",
        **{
            f"OPS/{name}.xhtml": f'<?xml version="1.0"?><html><head><title/></head><body>{body}</body></html>'
            for name, body in chapters.items()
        },
    }


def pdf(pages, password=None):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def dictionary(**entries):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
        )

    writer = PdfWriter()
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = dictionary(
            Font=dictionary(F=dictionary(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica"))
        )
        stream = DecodedStreamObject()
        stream.set_data(
            ("BT /F 10 Tf 14 TL 40 760 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET").encode()
        )
        page.replace_contents(stream)
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    out = io.BytesIO()
    writer.write(out)
    return out.getvalue()
