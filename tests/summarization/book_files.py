"""Small EPUBs, Word documents and PDFs, made for the tests."""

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


def zipped_on_windows(files):
    """Names are in Korean Windows' code page, and the zip does not say so."""
    stand_ins = {name: chr(ord("A") + n) * len(name.encode("cp949")) for n, name in enumerate(files)}
    members = {zipfile.ZipInfo(stand_ins[name]): content for name, content in files.items()}
    for member in members:
        member.create_system = 0
    data = zipped(members)
    for name, stand_in in stand_ins.items():
        data = data.replace(stand_in.encode(), name.encode("cp949"))
    return data


def docx_files(body, **parts):
    """`parts` are by their outermost element, such as footnotes."""
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    parts["document"] = f"<w:body>{body}</w:body>"
    return {f"word/{name}.xml": f"<w:{name} {namespace}>{xml}</w:{name}>" for name, xml in parts.items()}


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def pdf(pages, password=None, algorithm="RC4-128"):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def dictionary(**entries):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
        )

    # Each character beyond ASCII gets a spare code, and the font says what it stands for.
    unusual = sorted({character for lines in pages for character in "".join(lines) if not character.isascii()})
    codes = {ord(character): 128 + n for n, character in enumerate(unusual)}
    pairs = "".join(f"<{code:02X}> <{character:04X}>\n" for character, code in codes.items())
    meanings = DecodedStreamObject()
    meanings.set_data(f"{len(codes)} beginbfchar\n{pairs}endbfchar".encode())
    font = dictionary(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    if codes:
        font[NameObject("/ToUnicode")] = meanings

    writer = PdfWriter()
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        stream = DecodedStreamObject()
        drawing = "BT /F 10 Tf 14 TL 40 760 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        stream.set_data(drawing.translate(codes).encode("latin-1"))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm=algorithm)
    out = io.BytesIO()
    writer.write(out)
    return out.getvalue()
