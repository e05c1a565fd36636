import io
import random
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageSequence

from roadveil import anonymize
from roadveil.media.formats import PICTURE_FORMATS
from tests import footage
from tests.footage import FACE, assert_hidden, face_at, failure, run, scene, shown, write_picture

STORED_AS = {
    1: lambda rgb: rgb,
    2: np.fliplr,
    3: lambda rgb: np.rot90(rgb, 2),
    4: np.flipud,
    5: lambda rgb: rgb.swapaxes(0, 1),
    6: np.rot90,
    7: lambda rgb: np.rot90(rgb.swapaxes(0, 1), 2),
    8: lambda rgb: np.rot90(rgb, -1),
}


def jpeg_bytes(rgb):
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG")
    return file.getvalue()


@pytest.mark.parametrize("extension", PICTURE_FORMATS)
def test_every_format_is_written_and_read_again(tmp_path, extension):
    first, _ = run(write_picture(tmp_path / "photo.png"), f"photo{extension}")
    for result in first, run(first.target)[0]:
        with Image.open(result.target) as image:
            assert image.format == PICTURE_FORMATS[extension]
        assert_hidden(shown(result.target))
        footage.assert_same_patches(scene(), shown(result.target))


def test_exactly_the_boxes_in_the_mask_file_change(tmp_path):
    rgb = scene(size=(321, 243))
    result, [line] = run(write_picture(tmp_path / "photo.png", rgb), regions=["301,0,100%,9"])
    assert [mask["kind"] for mask in line["masks"]] == ["face", "region"]
    assert (line["source"], line["frame"], line["time"]) == ("photo.png", 0, 0)
    for left, top, right, bottom in (mask["box"] for mask in line["masks"]):
        rgb[top:bottom, left:right] = (112, 68, 174)
    assert (shown(result.target) == rgb).all()


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize(
    "name", ["photo.jpg", "photo.png", "photo.tif", "photo.webp", "photo.avif"]
)
def test_exif_orientation(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    source = write_picture(tmp_path / name, STORED_AS[orientation](scene()), exif=exif)
    result, [line] = run(source)
    out = shown(result.target)
    assert_hidden(out)
    footage.assert_same_patches(scene(), out)
    assert footage.hidden_share(out, line["masks"][0]["box"]) > 0.85


@pytest.mark.parametrize(
    ("mode", "name", "kept_mode"),
    [
        ("L", "a.jpg", "L"),
        ("LA", "a.png", "LA"),
        ("RGBA", "a.png", "RGBA"),
        ("P", "a.png", "RGB"),
        ("CMYK", "a.jpg", "RGB"),
    ],
)
def test_colour_modes(tmp_path, mode, name, kept_mode):
    Image.fromarray(scene()).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    result, _ = run(tmp_path / name)
    with Image.open(result.target) as image:
        assert image.mode == kept_mode
    assert_hidden(shown(result.target))
    footage.assert_same_patches(shown(tmp_path / name), shown(result.target))


def test_a_face_under_transparency_is_masked_in_every_channel(tmp_path):
    rgba = np.dstack([scene(), scene()[..., 0] // 64])
    result, _ = run(write_picture(tmp_path / "photo.png", rgba))
    out = np.array(Image.open(result.target))
    assert_hidden(out)
    assert (out[80:120, 135:170, 3] == 255).all()
    assert (out[:20, :, 3] == rgba[:20, :, 3]).all()


@pytest.mark.parametrize("name", ["photo.png", "photo.tif"])
@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("gain", [257, 16], ids=["16-bit", "12-bit"])
def test_sixteen_bits_are_kept(tmp_path, name, colour, gain):
    pixels = (scene()[..., ::-1] if colour else scene()[..., 1]).astype(np.uint16) * gain
    cv2.imwrite(str(tmp_path / name), pixels)
    out = cv2.imread(str(run(tmp_path / name)[0].target), cv2.IMREAD_UNCHANGED)
    assert (out[-40:] == pixels[-40:]).all()
    assert not np.ptp(out[80:120, 135:170], axis=(0, 1)).any()


def test_colour_profile_is_kept(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    result, _ = run(write_picture(tmp_path / "photo.jpg", icc_profile=profile))
    assert Image.open(result.target).info["icc_profile"] == profile


def test_a_jpeg_keeps_its_quality_and_size(tmp_path):
    source = write_picture(tmp_path / "photo.jpg", quality=70)
    result, _ = run(source)
    assert result.target.stat().st_size <= source.stat().st_size
    assert cv2.PSNR(shown(source)[160:], shown(result.target)[160:]) > 45


@pytest.mark.parametrize("keep_location", [False, True])
@pytest.mark.parametrize("hiding_place", ["thumbnail", "second picture", "motion photo", "xmp"])
def test_embedded_pictures_are_never_copied(tmp_path, hiding_place, keep_location):
    source, secret = tmp_path / "photo.jpg", jpeg_bytes(scene()[50:150, 100:200])
    if hiding_place == "thumbnail":
        entries = struct.pack("<HHII", 0x201, 4, 1, 44) + struct.pack(
            "<HHII", 0x202, 4, 1, len(secret)
        )
        tiff = b"II*\0" + struct.pack("<IHIH", 8, 0, 14, 2) + entries + bytes(4) + secret
        write_picture(source, exif=b"Exif\0\0" + tiff)
    elif hiding_place == "second picture":
        write_picture(source, format="MPO", save_all=True, append_images=[Image.fromarray(scene())])
    elif hiding_place == "xmp":
        write_picture(source, xmp=secret, comment=secret)
    else:
        clip = footage.write_video(tmp_path / "clip.mp4").read_bytes()
        source.write_bytes(jpeg_bytes(scene()) + secret + clip)
    assert source.read_bytes().count(b"\xff\xd8\xff") > 1
    content = run(source, keep_location=keep_location)[0].target.read_bytes()
    assert content.count(b"\xff\xd8\xff") == 1
    assert content.index(b"\xff\xd9") == len(content) - 2


@pytest.mark.parametrize("name", ["photo.jpg", "photo.png", "photo.webp", "photo.tif"])
def test_location_and_time(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "LSVAA49J132047371"
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (31.0, 13.0, 49.0)}
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2026:05:04 03:02:01"}
    source = write_picture(tmp_path / name, exif=exif.tobytes())
    result, _ = run(source)
    assert result.left_out == ["location and time"]
    assert ExifTags.IFD.GPSInfo not in Image.open(result.target).getexif()
    assert b"2026" not in result.target.read_bytes()

    result, _ = run(source, keep_location=True)
    with Image.open(result.target) as image:
        assert image.getexif().get_ifd(ExifTags.IFD.GPSInfo)[2] == (31, 13, 49)
    assert b"2026:05:04 03:02:01" in result.target.read_bytes()
    assert b"LSVAA" not in result.target.read_bytes()


@pytest.mark.parametrize("name", ["pages.tif", "moving.gif", "moving.webp", "moving.png"])
def test_every_page_is_masked(tmp_path, name):
    faces = [FACE, face_at(40, 50), face_at(220, 90)]
    others = [Image.fromarray(scene(face)) for face in faces[1:]]
    source = write_picture(tmp_path / name, save_all=True, append_images=others, duration=100)
    assert "3 pages" in failure(source, "one.jpg")
    result, lines = run(source)
    assert [line["frame"] for line in lines] == [0, 1, 2]
    for page, face in zip(ImageSequence.Iterator(Image.open(result.target)), faces, strict=True):
        assert_hidden(np.array(page.convert("RGB")), face)


@pytest.mark.parametrize(
    ("size", "face"),
    [
        ((6000, 4000), face_at(3000, 2000, 40)),
        ((3000, 2400), face_at(600, 100, 1800)),
        ((112, 112), face_at(14, 4, 84)),
    ],
)
def test_sizes_of_picture_and_face(tmp_path, size, face):
    result, _ = run(write_picture(tmp_path / "photo.jpg", scene(face, size), quality=92))
    assert_hidden(shown(result.target), face)


@pytest.mark.parametrize("size", [(1, 1), (3, 2000), (2000, 1)])
def test_tiny_pictures(tmp_path, size):
    result, _ = run(write_picture(tmp_path / "photo.png", scene(None, size)))
    assert shown(result.target).shape[1::-1] == size


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_000, 100_000])
def test_huge_declared_size(tmp_path, side):
    content = bytearray(write_picture(tmp_path / "photo.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "photo.png").write_bytes(content)
    assert "limit of 150 megapixels" in failure(tmp_path / "photo.png")


def test_a_picture_cut_short(tmp_path):
    (tmp_path / "photo.jpg").write_bytes(jpeg_bytes(scene())[:2500])
    assert "cut short" in failure(tmp_path / "photo.jpg")


def test_a_wrong_extension_changes_nothing(tmp_path):
    result, _ = run(write_picture(tmp_path / "photo.jpg", format="PNG"))
    assert Image.open(result.target).format == "JPEG"
    assert_hidden(shown(result.target))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.gif", "a.bmp", "a.avif"])
def test_random_damage_gives_a_result_or_a_cause(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.IFD.GPSInfo] = 6, {1: "N", 2: (31.0, 13.0, 49.0)}
    content = write_picture(
        tmp_path / name, scene(None, (48, 32)), exif=exif.tobytes()
    ).read_bytes()
    folder = tmp_path / "damaged"
    folder.mkdir()
    for seed in range(60):
        rng, changed = random.Random(seed), bytearray(content)
        for _ in range(3):
            changed[rng.randrange(min(300, len(changed)))] = rng.randrange(8)
        (folder / f"{seed}-{name}").write_bytes(changed)
    batch = anonymize(folder, tmp_path / "out", footage.Settings(keep_location=True))
    assert len(batch.done) + len(batch.failed) == 60
    assert sorted((tmp_path / "out").glob("*-a.*")) == sorted(f.target for f in batch.done)
