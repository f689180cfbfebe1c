"""One page gives the same pixels in every form of file."""

import io
import zlib

import cv2
import numpy as np
import pillow_heif
import pypdfium2 as pdfium
import pytest
import tifffile
from PIL import Image, ImageOps

from samehand.errors import DocumentError
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF data")


@pytest.fixture(scope="module")
def grey(synthetic_page):
    return synthetic_page(0, lines=2, dpi=100)[:, :400].copy()


def saved(image, file_format, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    if file_format == "HEIF":
        pillow_heif.register_heif_opener()
    image.save(content := io.BytesIO(), file_format, **options)
    return content.getvalue()


def tiff(array, **options):
    tifffile.imwrite(content := io.BytesIO(), array, **options)
    return content.getvalue()


def pages_of(source):
    (document,) = find_documents(source)
    return [page.pixels for page in read_pages(document)]


def difference(source, expected):
    (pixels,) = pages_of(source)
    assert pixels.dtype == np.uint8
    assert pixels.shape in (expected.shape, (*expected.shape, 3))
    return np.abs(np.atleast_3d(pixels).astype(int) - np.atleast_3d(expected)).mean()


def rgb(grey):
    return np.dstack([grey] * 3)


def ink_on_nothing(grey, channels):
    return np.dstack([np.zeros_like(grey)] * channels + [255 - grey])


def pdf_of(images, content, size, page_entries=b""):
    """A one-page PDF, written out so that each test controls its structure. Image n is object n + 5."""
    names = b" ".join(b"/I%d %d 0 R" % (index, index + 5) for index in range(len(images)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %.4f %.4f]/Contents 4 0 R%s" % (*size, page_entries)
        + b"/Resources<</XObject<<%s>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>" % names,
        *(b"<<%s/Length %d>>stream\n%s\nendstream" % (e, len(s), s) for e, s in [(b"", content), *images]),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.7\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF\n"


def pdf_image(grey, jpeg=False, entries=b""):
    start = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8" % grey.shape[::-1]
    if jpeg:
        return start + b"/Filter/DCTDecode" + entries, saved(grey, "JPEG", quality=98)
    return start + b"/Filter/FlateDecode" + entries, zlib.compress(grey.tobytes())


def scan_pdf(grey, *, jpeg=False, dpi=137, after=b"", page_entries=b"", images=None):
    size = tuple(side * 72 / dpi for side in grey.shape[::-1])
    content = b"q %.4f 0 0 %.4f 0 0 cm /I0 Do Q " % size + after
    return pdf_of(images or [pdf_image(grey, jpeg)], content, size, page_entries)


LOSSLESS = {
    "PNG": lambda grey: saved(grey, "PNG"),
    "16-bit PNG": lambda grey: saved(grey * np.uint16(257), "PNG"),
    "16-bit colour PNG": lambda grey: cv2.imencode(".png", rgb(grey) * np.uint16(257))[1].tobytes(),
    "transparent PNG": lambda grey: saved(ink_on_nothing(grey, 3), "PNG"),
    "transparent grey PNG": lambda grey: saved(ink_on_nothing(grey, 1), "PNG"),
    "palette GIF": lambda grey: saved(Image.fromarray(rgb(grey)).quantize(), "GIF"),
    "animated GIF": lambda grey: saved(grey, "GIF", save_all=True, append_images=[Image.fromarray(~grey)]),
    "BMP": lambda grey: saved(rgb(grey), "BMP"),
    "PGM": lambda grey: saved(grey, "PPM"),
    "LZW TIFF": lambda grey: saved(rgb(grey), "TIFF", compression="tiff_lzw"),
    "16-bit TIFF": lambda grey: tiff(grey * np.uint16(257)),
    "16-bit big-endian TIFF": lambda grey: tiff(grey * np.uint16(257), byteorder=">"),
    "16-bit colour TIFF": lambda grey: tiff(rgb(grey) * np.uint16(257), photometric="rgb"),
    "16-bit TIFF where 0 is white": lambda grey: tiff(~grey * np.uint16(257), photometric="miniswhite"),
    "12 bits in a 16-bit TIFF": lambda grey: tiff(grey * np.uint16(16)),
    "12 bits in a 16-bit colour TIFF": lambda grey: tiff(rgb(grey) * np.uint16(16), photometric="rgb"),
    "float TIFF": lambda grey: tiff(grey / np.float32(255)),
    "tiled BigTIFF": lambda grey: tiff(grey, bigtiff=True, tile=(64, 64), compression="zlib"),
    "planar TIFF": lambda grey: tiff(np.stack([grey] * 3), photometric="rgb", planarconfig="separate"),
    "CMYK TIFF": lambda grey: saved(Image.fromarray(grey).convert("CMYK"), "TIFF"),
    "JPEG 2000": lambda grey: saved(grey, "JPEG2000"),
    "16-bit JPEG 2000 codestream": lambda grey: saved(grey * np.uint16(257), "JPEG2000", no_jp2=True),
    "WebP": lambda grey: saved(grey, "WEBP", lossless=True),
    "PDF": scan_pdf,
    "PDF with OCR": lambda grey: scan_pdf(grey, after=b"BT 3 Tr /F 40 Tf 9 9 Td (unseen) Tj ET"),
    "PIL image": Image.fromarray,
    "array": lambda grey: grey,
    "array view": lambda grey: np.asfortranarray(rgb(grey)),
    "float array": lambda grey: grey / 255,
    "float array to 255": lambda grey: grey.astype(np.float32),
    "int array with one channel": lambda grey: grey.astype(int)[:, :, None],
    "open file": lambda grey: io.BytesIO(saved(grey, "PNG")),
}
LOSSY = {
    "JPEG": lambda grey: saved(rgb(grey), "JPEG", quality=95),
    "progressive grey JPEG": lambda grey: saved(grey, "JPEG", quality=95, progressive=True),
    "JPEG with a trailer": lambda grey: saved(grey, "JPEG", quality=95) + b"a phone's video" * 9,
    "JPEG with damaged EXIF": lambda grey: saved(grey, "JPEG", quality=95, exif=b"Exif\0\0II*\0\xff\xff"),
    "JPEG with padding": lambda grey: saved(grey, "JPEG", quality=95)[:-2] + bytes(40) + b"\xff\xd9",
    "JPEG with a preview": lambda grey: saved(
        grey, "MPO", quality=95, save_all=True, append_images=[Image.new("L", (9, 9))]
    ),
    "CMYK JPEG": lambda grey: saved(Image.fromarray(grey).convert("CMYK"), "JPEG", quality=95),
    "HEIC": lambda grey: saved(rgb(grey), "HEIF", quality=90, enc_params={"preset": "ultrafast"}),
    "AVIF": lambda grey: saved(rgb(grey), "AVIF", quality=95, speed=10),
    "PDF of a JPEG": lambda grey: scan_pdf(grey, jpeg=True),
    "PDF of a CMYK JPEG": lambda grey: saved(Image.fromarray(grey).convert("CMYK"), "PDF", quality=95),
    "PDF of a black JPEG under a mask": lambda grey: scan_pdf(
        grey, images=[pdf_image(grey * 0, True, b"/SMask 6 0 R"), pdf_image(~grey)]
    ),
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_lossless_forms_give_the_same_pixels(grey, form):
    assert difference(LOSSLESS[form](grey), grey) < 1.01


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_forms_give_nearly_the_same_pixels(grey, form):
    tolerance = 25 if form == "PDF of a CMYK JPEG" else 1.5  # PDFium simulates printing inks.
    assert difference(LOSSY[form](grey), grey) < tolerance


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "TIFF", "WEBP", "PDF"])
def test_blue_ink_stays_blue(synthetic_page, file_format):
    page = synthetic_page(0, lines=1, dpi=100, pen=1, colour=(20, 40, 200))
    (pixels,) = pages_of(saved(Image.fromarray(page), file_format))
    red, _, blue = pixels[page[:, :, 0] < 30].mean(axis=0)
    assert blue > red + 80


def test_a_rendered_pdf_keeps_its_colours():
    (pixels,) = pages_of(pdf_of([], b"0 0 1 rg 0 0 72 36 re f", (72, 72)))
    assert pixels.shape == (300, 300, 3)  # A drawn page comes at 300 dpi.
    assert pixels[-9, 9].tolist() == [0, 0, 255]
    assert pixels[9, 9].tolist() == [255, 255, 255]


@pytest.mark.parametrize("compression", ["raw", "group4"])
def test_one_bit_tiff(grey, compression):
    black_and_white = Image.fromarray(grey > 128)
    assert difference(saved(black_and_white, "TIFF", compression=compression), (grey > 128) * 255) == 0


def test_fax_rows_are_stretched_to_square_pixels(grey):
    (pixels,) = pages_of(saved(grey, "TIFF", dpi=(200, 100)))
    assert pixels.shape == (2 * len(grey), grey.shape[1])


def test_white_ink_on_transparency_is_not_lost(grey):
    white = np.dstack([np.full_like(grey, 255)] * 3 + [255 - grey])
    assert difference(saved(white, "PNG"), 255 - grey) == 0


def test_palette_transparency_is_paper(grey):
    image = Image.fromarray((grey < 128).astype(np.uint8), "P")
    image.putpalette([0, 0, 0, 0, 0, 0])
    assert difference(saved(image, "GIF", transparency=0), (grey >= 128) * 255) == 0


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied_once(grey, tmp_path, file_format, orientation):
    stored = Image.fromarray(grey)
    stored.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored))
    file = tmp_path / "page"
    file.write_bytes(saved(stored, file_format, exif=stored.getexif()))
    assert difference(file, expected) < 2.5


def test_heic_orientation_is_applied_once(grey):
    stored = Image.fromarray(rgb(grey))
    stored.getexif()[0x0112] = 6
    content = saved(stored, "HEIF", exif=stored.getexif().tobytes(), enc_params={"preset": "ultrafast"})
    assert difference(content, np.rot90(grey, -1)) < 2.5


@pytest.mark.parametrize("jpeg", [False, True])
@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_pdf_rotation(grey, jpeg, quarter_turns):
    content = scan_pdf(grey, jpeg=jpeg, page_entries=b"/Rotate %d" % (90 * quarter_turns))
    assert difference(content, np.rot90(grey, -quarter_turns)) < 1.5


@pytest.mark.parametrize(
    "covered",
    [
        {"after": b"1 g 0 0 999 999 re f"},
        {"page_entries": b"/Annots[<</Subtype/Square/Rect[-9 -9 999 999]/IC[1 1 1]/C[1 1 1]>>]"},
    ],
)
def test_what_a_pdf_covers_is_not_read(grey, covered):
    (pixels,) = pages_of(scan_pdf(grey, jpeg=True, **covered))
    assert pixels.min() == 255


def test_what_a_pdf_crops_away_is_not_read(grey):
    content = scan_pdf(grey, jpeg=True, dpi=72, page_entries=b"/CropBox[0 0 150 999]")
    assert difference(content, grey[:, :150]) < 1.5


def test_a_scan_inside_a_form_keeps_its_resolution(grey):
    inner, outer = pdfium.PdfDocument(scan_pdf(grey, dpi=72)), pdfium.PdfDocument.new()
    page = outer.new_page(grey.shape[1] / 4, len(grey) / 4)
    form = inner.page_as_xobject(0, outer).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.25, 0.25))
    page.insert_obj(form)
    page.gen_content()
    outer.save(content := io.BytesIO())
    assert difference(content.getvalue(), grey) < 1


def test_tiff_pages_come_in_order_without_thumbnails(grey):
    with tifffile.TiffWriter(content := io.BytesIO()) as writer:
        writer.write(grey)
        writer.write(grey[::4, ::4], subfiletype=1)
        writer.write(rgb(grey[:50]), subfiletype=2)
    first, second = pages_of(content.getvalue())
    assert np.array_equal(first, grey)
    assert np.array_equal(second, rgb(grey[:50]))


CUT_SHORT = ["PNG", "palette GIF", "BMP", "LZW TIFF", "16-bit TIFF", "JPEG 2000", "WebP", "PDF"]
CUT_SHORT += ["JPEG", "progressive grey JPEG", "CMYK JPEG", "HEIC", "AVIF"]


@pytest.mark.parametrize("form", CUT_SHORT)
def test_a_file_cut_short_is_never_read_in_part(grey, form, capfd):
    content = (LOSSLESS | LOSSY)[form](grey)
    for share in (0.05, 0.3, 0.6, 0.9, 0.97):
        with pytest.raises(DocumentError, match="cut short"):
            pages_of(content[: int(share * len(content))])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_cut_short_never_loses_pages_silently(grey, compression):
    small = Image.fromarray(grey[60:70, 60:80])
    content = saved(small, "TIFF", save_all=True, append_images=[small] * 2, compression=compression)
    for length in range(8, len(content), 3):
        try:
            pages = pages_of(content[:length])
        except DocumentError:
            continue
        assert np.array_equal(pages, [np.asarray(small)] * 3), length


def test_a_jpeg_whose_end_was_never_written_is_refused(grey, capfd):
    content = saved(grey, "JPEG")
    half = len(content) // 2
    for ending in (bytes(half), b"\xff\xd9"):
        with pytest.raises(DocumentError, match="cut short"):
            pages_of(content[:half] + ending)
    assert capfd.readouterr().err == ""


def test_a_locked_pdf_says_so():
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>/ID[(a)(a)]" % (b"o" * 32, b"u" * 32)
    with pytest.raises(DocumentError, match="locked"):
        pages_of(pdf_of([], b"", (99, 99)).replace(b"trailer<<", b"trailer<<" + lock))


def test_a_huge_scan_in_a_pdf_is_refused_undecoded(grey):
    entries, data = pdf_image(grey)
    huge = entries.replace(b"/Width 400", b"/Width 90000").replace(
        b"/Height %d" % len(grey), b"/Height 90000"
    )
    with pytest.raises(DocumentError, match="limit"):
        pages_of(scan_pdf(grey, images=[(huge, data)]))
