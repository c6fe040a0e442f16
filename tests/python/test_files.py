import os

import numpy as np
import pytest
from conftest import assert_same, noise

import pixkern as pk


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3), (5, 7, 4)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_any_kind_of_array_is_written_and_read_back(kind, tmp_path, shape, dtype):
    pixels = noise(*shape, dtype=dtype)
    pk.write(tmp_path / "a.png", kind.put(pixels))
    assert_same(pk.read(str(tmp_path / "a.png")), pixels)


def test_planes_and_strides(tmp_path):
    planes = noise(3, 5, 7, dtype=np.float32)[:, ::-1]
    pk.write(tmp_path / "a.npy", planes, layout="chw")
    assert_same(np.load(tmp_path / "a.npy"), planes.transpose(1, 2, 0))


def test_quality_and_profile_reach_the_file(tmp_path):
    stored, found = pk.Metadata(bytes(range(256))), pk.Metadata()
    pk.write(tmp_path / "fine.jpg", noise(64, 64, 3), metadata=stored)
    pk.write(tmp_path / "coarse.jpg", noise(64, 64, 3), quality=10, metadata=stored)
    assert pk.read(tmp_path / "fine.jpg", metadata=found).shape == (64, 64, 3) and found == stored
    assert os.path.getsize(tmp_path / "coarse.jpg") < os.path.getsize(tmp_path / "fine.jpg") / 2


def test_a_name_need_not_be_utf8(tmp_path):
    path = os.fsencode(tmp_path) + b"/caf\xe9.png"
    with pytest.raises(FileNotFoundError, match=r"caf\\xe9.png"):
        pk.read(path)
    pk.write(os.fsdecode(path), noise(2, 2))
    assert_same(pk.read(path), noise(2, 2))


def test_failures(tmp_path):
    (tmp_path / "text.png").write_text("text")
    with pytest.raises(OSError, match="text.png: it is not a PNG"):
        pk.read(tmp_path / "text.png")
    with pytest.raises(TypeError, match="pixkern.Metadata"):
        pk.read(tmp_path / "text.png", metadata={})
    with pytest.raises(IsADirectoryError):
        pk.read(tmp_path)
    with pytest.raises(FileNotFoundError, match="does not exist"):
        pk.write(tmp_path / "absent" / "a.png", noise(2, 2))
    with pytest.raises(ValueError, match="null character"):
        pk.write(f"{tmp_path}/text.png\0.png", noise(2, 2))
    with pytest.raises(ValueError, match="cannot hold float32"):
        pk.write(tmp_path / "text.png", np.float32([[1]]))
    with pytest.raises(TypeError, match="float64 pixels are not converted"):
        pk.write(tmp_path / "a.npy", np.float64([[0.1]]))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["text"]
