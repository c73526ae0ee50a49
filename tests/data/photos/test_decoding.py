import io
import struct
import zlib

import numpy as np
import png
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from classicnets.data.photos.decoding import DamagedImageError, Decoding, Frame, decode
from tests.helpers import encoded, picture

AS_IT_IS = Frame(10_000, 3, whole=True)
SCENE = np.asarray(picture())
# What a camera stores under each orientation tag, from the EXIF standard's table.
STORED = {
    1: lambda x: x,
    2: lambda x: x[:, ::-1],
    3: lambda x: x[::-1, ::-1],
    4: lambda x: x[::-1],
    5: lambda x: x.swapaxes(0, 1),
    6: lambda x: x[:, ::-1].swapaxes(0, 1),
    7: lambda x: x[::-1, ::-1].swapaxes(0, 1),
    8: lambda x: x[::-1].swapaxes(0, 1),
}


def pixels(content, frame=AS_IT_IS, **options):
    return decode(io.BytesIO(content), frame, Decoding(**options)).pixels.astype(int)


def oriented(scene, tag, kind, **options):
    exif = Image.Exif()
    exif[0x0112] = tag
    return encoded(Image.fromarray(STORED[tag](scene)), kind, exif=exif, **options)


def written_png(values, **options):
    file = io.BytesIO()
    png.Writer(values.shape[1], len(values), **options).write(file, values.reshape(len(values), -1))
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "WEBP", "PPM"])
def test_lossless_formats_give_their_pixels(kind):
    np.testing.assert_array_equal(pixels(encoded(picture(), kind, lossless=True)), SCENE)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("mode", "kind", "colour"),
    [
        ("CMYK", "JPEG", (255, 0, 0)),
        ("CMYK", "TIFF", (255, 0, 0)),
        ("RGBA", "PNG", (255, 0, 0)),
        ("P", "GIF", (255, 0, 0)),
        ("L", "JPEG", (76, 76, 76)),
    ],
)
def test_red_stays_red_in_the_configured_channels(mode, kind, colour, channels):
    result = pixels(
        encoded(Image.new("RGB", (20, 10), "red").convert(mode), kind), Frame(8, channels)
    )
    assert result.shape == (8, 8, channels)
    assert abs(result - (colour if channels == 3 else 76)).max() <= 2


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("tag", STORED)
def test_every_orientation_decodes_alike(tag, kind):
    content = oriented(SCENE, tag, kind, lossless=True)
    upright = decode(io.BytesIO(content), AS_IT_IS, Decoding())
    np.testing.assert_array_equal(upright.pixels, SCENE)
    assert upright.extent == (24, 32)


@pytest.mark.parametrize("tag", STORED)
def test_a_large_jpeg_decoded_at_a_fraction_is_the_upright_central_square(tag):
    scene = picture(1, 1003, 1501)
    content = oriented(np.asarray(scene), tag, "JPEG", quality=98)
    result = decode(io.BytesIO(content), Frame(64, 3), Decoding())
    expected = scene.resize((95, 64), Image.Resampling.BILINEAR).crop((16, 0, 80, 64))
    assert abs(result.pixels - np.asarray(expected, int)).mean() < 0.8
    assert result.extent == (1003, 1501)


def test_orientation_can_be_switched_off():
    np.testing.assert_array_equal(
        pixels(oriented(SCENE, 3, "PNG"), exif_orientation=False), SCENE[::-1, ::-1]
    )


@pytest.mark.parametrize(
    "garbage", [b"rubbish", b"II*\0\x08\0\0\0\xff\xff\x12\x01", b"MM\0*\xff\xff\xff\xff"]
)
def test_damaged_exif_counts_as_none(garbage):
    damaged = encoded(picture(), "JPEG", exif=b"Exif\0\0" + garbage)
    np.testing.assert_array_equal(pixels(damaged), pixels(encoded(picture(), "JPEG")))


@pytest.mark.parametrize(("kind", "order"), [("PNG", "<u2"), ("TIFF", ">u2"), ("PPM", "<u2")])
def test_16_bit_grey_is_scaled_not_clipped(kind, order):
    ramp = np.arange(65536).reshape(256, 256).astype(order)
    result = pixels(encoded(Image.fromarray(ramp), kind))
    assert len(np.unique(result)) == 256
    assert result[128, 0].tolist() == [128] * 3


@pytest.mark.parametrize("channels", [1, 3])
def test_12_bit_data_takes_a_white_level(channels):
    values = np.repeat(np.uint16([[[0], [100], [2048], [4095]]]), channels, axis=2)
    content = written_png(values, bitdepth=16, greyscale=channels == 1)
    assert pixels(content, white_level=4095)[0, :, 0].tolist() == [0, 6, 128, 255]


def test_floats_run_to_one_unless_told_otherwise():
    unit, wide = (
        encoded(Image.fromarray(np.float32([[0, top / 5, top]])), "TIFF") for top in (1, 900)
    )
    assert (
        pixels(unit)[0, :, 0].tolist()
        == pixels(wide, white_level=900)[0, :, 0].tolist()
        == [0, 51, 255]
    )
    with pytest.raises(DamagedImageError, match=r"0 to 900; set data\.white_level"):
        pixels(wide)


@pytest.mark.parametrize(
    "write",
    [
        lambda hidden: written_png(
            np.uint8([[[hidden, 0, 9, 0], [51, 51, 51, 255]]]), greyscale=False, alpha=True
        ),
        lambda hidden: written_png(
            np.uint8([[[hidden, 0], [51, 255]]]), greyscale=True, alpha=True
        ),
        lambda hidden: written_png(
            np.uint8([[0, 1]]), palette=[(hidden, 0, 0, 0), (51, 51, 51, 255)]
        ),
        lambda hidden: written_png(
            np.uint8([[[hidden, 0, 9], [51, 51, 51]]]), greyscale=False, transparent=(hidden, 0, 9)
        ),
        lambda hidden: written_png(
            np.uint8([[hidden, 3]]), greyscale=True, bitdepth=4, transparent=hidden
        ),
        lambda hidden: written_png(
            np.uint16([[hidden, 13107]]), greyscale=True, bitdepth=16, transparent=hidden
        ),
    ],
    ids=["RGBA", "LA", "P", "RGB with tRNS", "4-bit with tRNS", "16-bit with tRNS"],
)
@pytest.mark.parametrize("background", [255, 20])
def test_what_is_transparent_shows_the_background(write, background):
    for hidden in (0, 7):
        assert pixels(write(hidden), background=background).tolist() == [
            [[background] * 3, [51] * 3]
        ]


def test_a_whole_frame_shrinks_only_the_axes_that_are_too_long():
    result = decode(io.BytesIO(encoded(picture())), Frame(28, 3, whole=True), Decoding())
    assert (result.pixels.shape, result.extent) == ((24, 28, 3), (24, 32))


def blank_png(width, height, data):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content))
            + kind
            + content
            + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("side", [15_812, 100_000])
def test_over_250_megapixels_is_refused_from_the_header(side):
    with pytest.raises(DamagedImageError, match="250 megapixels"):
        pixels(blank_png(side, side, b""))


@pytest.mark.slow
def test_a_200_megapixel_photo_is_taken():
    content = encoded(Image.new("L", (16_320, 12_240), 99), "JPEG")
    assert (pixels(content, Frame(8, 3)) == 99).all()


def test_postscript_is_not_handed_to_ghostscript():
    with pytest.raises(DamagedImageError, match="not a JPEG"):
        pixels(encoded(picture(), "EPS"))


@settings(max_examples=60)
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "TIFF"]), st.floats(0, 0.9))
def test_a_file_cut_off_anywhere_is_damaged(kind, share):
    content = encoded(picture(), kind)
    with pytest.raises(DamagedImageError):
        pixels(content[: int(share * len(content))])


def test_pngsuite_decodes_as_an_independent_reader_has_it(real_data):
    files = sorted((real_data / "formats/pngsuite").glob("*.png"))
    assert len(files) == 161
    for file in files:
        reader = png.Reader(bytes=file.read_bytes())
        reader.preamble()
        reader.sbit = None  # which would drop the low bits
        width, height, rows, info = reader.asRGBA()
        rgba = np.array(list(rows)).reshape(height, width, 4) / (2 ** info["bitdepth"] - 1)
        expected = 255 * (rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:])
        assert abs(pixels(file.read_bytes()) - expected).max() < 2, file.name


def test_real_photos_come_out_upright_and_in_their_colours(real_data):
    files = sorted((real_data / "formats/exif-orientation").glob("*.jpg"))
    first, *others = (pixels(file.read_bytes(), Frame(64, 3)) for file in files)
    assert first[:8, :, 2].mean() > first[-8:, :, 2].mean() + 30  # the sky is at the top
    assert len(others) == 7
    for other in others:
        assert np.median(abs(other - first)) <= 1
    cmyk = pixels((real_data / "formats/cmyk/pil_sample_cmyk.jpg").read_bytes())
    assert abs(cmyk[0, 0] - (255, 0, 0)).max() < 50  # not the cyan of inverted inks
