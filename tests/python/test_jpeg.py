"""pixkern.jpeg, psnr and compare. The C++ tests hold the sweeps against libjpeg-turbo."""

import math
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import assert_same, noise, require

import pixkern as pk
from pixkern import jpeg

TABLE = jpeg.quant_table(75)
PHOTO = pk.gaussian_blur(noise(45, 70, 3), 1)
BATCH = noise(3, 21, 30, 3)


@pytest.fixture
def decode(tmp_path):
    def read(file):
        (tmp_path / "a.jpg").write_bytes(file)
        return pk.read(tmp_path / "a.jpg")

    return read


def test_the_worked_case(kind):
    rings = np.abs(np.arange(-7, 8, 2))
    block = ((np.maximum.outer(rings, rings) + 1) // 2).astype(np.uint8)
    assert TABLE.natural[0].tolist() == [8, 6, 5, 8, 12, 20, 26, 31]
    assert TABLE.zigzag[:8].tolist() == [8, 6, 6, 7, 6, 5, 8, 7]
    assert TABLE.reciprocal[0].tolist() == [4096, 5461, 6554, 4096, 2731, 1638, 1260, 1057]
    coefficients = jpeg.dct_quantize(kind.put(block), TABLE)
    expected = np.zeros((1, 1, 8, 8), np.int16)
    expected[0, 0, [0, 0, 2], [0, 2, 0]] = -125, 1, 1
    assert_same(kind.get(coefficients), expected)
    rows = ["54433445", "44333344", "33222233", "32211223"]
    restored = kind.get(jpeg.dequantize_idct(coefficients, TABLE))
    assert ["".join(map(str, row)) for row in restored] == rows + rows[::-1]


def test_tables_state_their_order_and_are_values():
    assert jpeg.QuantTable(TABLE.zigzag, order="zigzag") == TABLE
    assert jpeg.QuantTable(TABLE.zigzag, order="natural") != TABLE
    assert {pickle.loads(pickle.dumps(TABLE)), eval(repr(TABLE), vars(jpeg))} == {TABLE}
    assert jpeg.quant_table(75, base=jpeg.quant_table(50, True)) == jpeg.quant_table(75, True)
    with pytest.raises(TypeError, match="order"):
        jpeg.QuantTable(TABLE.natural)
    with pytest.raises(ValueError, match="read-only"):
        TABLE.natural[0, 0] = 1


def test_zigzag_goes_both_ways(kind):
    blocks = noise(2, 3, 8, 8, dtype=np.int16)
    zigzag = jpeg.to_zigzag(kind.put(blocks))
    assert_same(kind.get(zigzag)[..., :4], blocks[..., [0, 0, 1, 2], [0, 1, 0, 0]])
    assert_same(kind.get(jpeg.from_zigzag(zigzag)), blocks)


@pytest.mark.parametrize(
    ("shape", "layout", "blocks"),
    [
        ((21, 30), None, (3, 4)),
        ((30,), None, (1, 4)),
        ((21, 30, 1), None, (3, 4)),
        ((2, 21, 30, 1), None, (2, 3, 4)),
        ((5, 21, 30), "nhw", (5, 3, 4)),
        ((2, 3, 21, 30), "nchw", (2, 3, 3, 4)),
    ],
)
def test_planes_of_each_layout_come_back(kind, shape, layout, blocks):
    pixels = noise(*shape)
    planes = pixels.reshape(*blocks[:-2], -1, 30)
    coefficients = jpeg.dct_quantize(kind.put(pixels), TABLE, layout=layout)
    assert coefficients.shape == (*blocks, 8, 8)
    restored = kind.get(jpeg.dequantize_idct(coefficients, TABLE, planes.shape[-2:]))
    expected = [jpeg.roundtrip(plane, 75) for plane in planes.reshape(-1, *planes.shape[-2:])]
    assert_same(restored, np.reshape(expected, planes.shape))


def test_planes_may_be_interleaved_in_memory(mutable_kind):
    planes = mutable_kind.put(BATCH).swapaxes(1, 3).swapaxes(2, 3)
    expected = jpeg.dct_quantize(BATCH.transpose(0, 3, 1, 2).copy(), TABLE, layout="nchw")
    assert_same(mutable_kind.get(jpeg.dct_quantize(planes, TABLE, layout="nchw")), expected)
    interleaved = np.moveaxis(np.moveaxis(expected, 1, -1).copy(), -1, 1)
    assert_same(jpeg.dequantize_idct(interleaved, TABLE), jpeg.dequantize_idct(expected, TABLE))


def test_out_may_have_any_strides(mutable_kind):
    plane = noise(21, 30)
    expected = jpeg.dct_quantize(plane, TABLE)
    whole = mutable_kind.put(np.zeros((3, 8, 8, 8), np.int16))
    for out in (
        whole[:, :4],
        whole[:, ::2],
        whole[:, 4:].swapaxes(2, 3),
        mutable_kind.put(0 * expected),
    ):
        assert jpeg.dct_quantize(mutable_kind.put(plane), TABLE, out=out) is out
        assert_same(mutable_kind.get(out), expected)
        restored = mutable_kind.put(0 * plane)
        assert jpeg.dequantize_idct(out, TABLE, out=restored) is restored
        assert_same(mutable_kind.get(restored), jpeg.roundtrip(plane, 75))


@pytest.mark.parametrize("subsampling", ["444", "422", "420"])
def test_a_round_trip_is_what_the_file_holds(kind, decode, subsampling):
    file = jpeg.encode(kind.put(PHOTO), 60, subsampling, optimize=True, restart_interval=3)
    assert file == jpeg.encode(PHOTO, 60, subsampling, optimize=True, restart_interval=3)
    assert_same(kind.get(jpeg.roundtrip(kind.put(PHOTO), 60, subsampling)), decode(file))


def test_a_batch_of_planes_has_a_quality_for_each_image(kind, decode):
    planes = kind.put(np.ascontiguousarray(BATCH.transpose(0, 3, 1, 2)))
    qualities = np.array([5, 50, 95])
    files = jpeg.encode(planes, qualities, layout="nchw")
    assert files == [jpeg.encode(*pair) for pair in zip(BATCH, qualities, strict=True)]
    degraded = kind.get(jpeg.roundtrip(planes, kind.put(qualities), layout="nchw"))
    assert_same(degraded.transpose(0, 2, 3, 1), np.stack([decode(file) for file in files]))


def test_custom_tables_stand_for_a_quality(device):
    tables = TABLE, jpeg.quant_table(75, chroma=True)
    assert jpeg.encode(PHOTO, tables, device=device) == jpeg.encode(PHOTO, 75)
    assert jpeg.encode(PHOTO, TABLE, device=device) == jpeg.encode(PHOTO, [TABLE, TABLE])
    assert_same(jpeg.roundtrip(PHOTO, tables, device=device), jpeg.roundtrip(PHOTO, 75))


def test_write_takes_the_encoders_options(tmp_path):
    options = {"quality": TABLE, "subsampling": "444", "optimize": True, "restart_interval": 5}
    pk.write(tmp_path / "a.jpg", PHOTO, **options)
    assert (tmp_path / "a.jpg").read_bytes() == jpeg.encode(PHOTO, **options)


def test_components_are_whole_blocks(kind):
    red = kind.put(np.full((2, 17, 17, 3), [255, 0, 0], np.uint8))
    for which, level, shape in ("y", 76, (24, 24)), ("cb", 85, (24, 16)), ("cr", 255, (24, 16)):
        plane = kind.get(jpeg.component(red, which, "422"))
        assert_same(plane, np.full((2, *shape), level, np.uint8))


def test_images_of_several_sizes(kind):
    images = [PHOTO, BATCH[0], PHOTO[..., 1]]
    files = jpeg.encode_batch(map(kind.put, images), [10, 20, 30])
    assert files == [jpeg.encode(*pair) for pair in zip(images, [10, 20, 30], strict=True)]


def test_files_go_into_a_callers_memory(kind):
    expected = jpeg.encode(BATCH)
    needed = sum(map(len, expected))
    for out in bytearray(needed), np.zeros((2, needed), np.uint8):
        assert [bytes(file) for file in jpeg.encode(kind.put(BATCH), out=out)] == expected
        assert bytes(out)[:needed] == b"".join(expected)
    with pytest.raises(ValueError, match=f"{needed} are needed"):
        jpeg.encode(kind.put(BATCH), out=bytearray(needed - 1))


def test_files_go_into_a_pinned_tensor(gpu):
    torch = require("torch")
    out = torch.empty(1 << 16, dtype=torch.uint8, pin_memory=True)
    assert jpeg.encode(torch.tensor(PHOTO, device="cuda"), out=out) == jpeg.encode(PHOTO)


def test_dask_and_jit_are_lazy():
    lazy = pytest.importorskip("dask.array").from_array(BATCH, chunks=(2, 10, 10, 3))
    assert_same(jpeg.roundtrip(lazy, [5, 50, 95]).compute(), jpeg.roundtrip(BATCH, [5, 50, 95]))
    assert_same(jpeg.component(lazy, "cb").compute(), jpeg.component(BATCH, "cb"))

    def there_and_back(plane):
        return jpeg.dequantize_idct(jpeg.dct_quantize(plane, TABLE), TABLE, (21, 30))

    expected = jpeg.roundtrip(BATCH[0, ..., 0], 75)
    assert_same(there_and_back(lazy[0, ..., 0]).compute(), expected)
    assert_same(np.asarray(require("jax").jit(there_and_back)(BATCH[0, ..., 0])), expected)


def test_psnr_and_compare(kind):
    other = jpeg.roundtrip(BATCH, 50)
    errors = np.abs(BATCH.astype(float) - other)
    found = pk.compare(kind.put(BATCH), kind.put(other))
    assert found[1:] == ((errors**2).mean(), errors.max(), np.count_nonzero(errors))
    assert found.psnr == pytest.approx(10 * math.log10(255**2 / found.mean_squared_error))
    floats = [kind.put((each / 255).astype(np.float32)) for each in (BATCH, other)]
    assert pk.psnr(*floats) == pytest.approx(found.psnr)
    assert pk.psnr(*floats, peak=10) == pytest.approx(found.psnr + 20)
    assert pk.psnr(kind.put(BATCH), kind.put(BATCH)) == math.inf


@pytest.mark.parametrize("shape", [(3, 9, 8), (3, 4, 8, 8), (2, 3, 4, 8, 8)])
def test_any_shape_can_be_compared(kind, shape):
    values = noise(*shape, dtype=np.int16)
    found = pk.compare(kind.put(values), kind.put(values + 2), peak=20)
    assert found == pytest.approx((20, 4, 2, values.size))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: jpeg.encode(PHOTO / 255), TypeError, "is float64; scale it to 0..255"),
        (lambda: jpeg.encode([[0, 256]]), TypeError, "is int64"),
        (lambda: jpeg.encode(noise(4, 4, 4)), ValueError, "no alpha"),
        (lambda: jpeg.encode(noise(3, 9, 9)), ValueError, 'layout="chw"'),
        (lambda: jpeg.encode(noise(1, 65501)), ValueError, "side over 65500"),
        (lambda: jpeg.encode(PHOTO, 0.9), TypeError, "quality is 0.9; use a whole number"),
        (lambda: jpeg.encode(PHOTO, 90, "411"), ValueError, "use one of '444'"),
        (lambda: jpeg.encode(PHOTO, out=bytes(9999)), ValueError, "read-only"),
        (lambda: jpeg.encode(PHOTO, out=np.zeros(9999, object)), TypeError, "contiguous bytes"),
        (lambda: jpeg.encode_batch([PHOTO, PHOTO / 2]), TypeError, "image 1: encode: the array"),
        (lambda: pk.psnr([[0, 255]], [[0, 254]]), TypeError, "psnr: int64 is no pixel type"),
        (lambda: jpeg.encode_batch([BATCH]), ValueError, "itself a batch"),
        (lambda: jpeg.roundtrip(BATCH, [1, 2]), ValueError, "2 qualities for a batch of 3"),
        (lambda: jpeg.roundtrip(BATCH, [TABLE] * 3), ValueError, "two for luma and chroma"),
        (lambda: jpeg.dct_quantize(PHOTO, TABLE), ValueError, "has 3 channels"),
        (lambda: jpeg.dct_quantize(PHOTO[..., 0], TABLE.natural), TypeError, "order="),
        (lambda: jpeg.dequantize_idct(noise(8, 8, dtype="i2"), TABLE), ValueError, "block rows"),
        (lambda: jpeg.dequantize_idct(noise(1, 1, 8, 8), TABLE), TypeError, "to int16"),
        (lambda: jpeg.QuantTable([1.5] * 64, order="natural"), ValueError, "a value is 1.5"),
        (lambda: jpeg.QuantTable([1] * 63, order="natural"), ValueError, "use (64,) or (8, 8)"),
        (lambda: pk.psnr(PHOTO, PHOTO[1:]), ValueError, "one shape"),
        (lambda: pk.psnr(PHOTO, PHOTO / 255), TypeError, "uint8 and float32"),
    ],
)
def test_errors_name_the_cause(call, error, words):
    with pytest.raises(error, match=re.escape(words)):
        call()


def test_the_pages_examples_run():
    manual = (Path(__file__).parents[2] / "docs" / "jpeg.md").read_text()
    names = {"pk": pk, "photo": PHOTO, "batch": BATCH}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert names["file"].startswith(b"\xff\xd8") and names["restored"].shape == (45, 70)
