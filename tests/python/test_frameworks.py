"""What is particular to PyTorch and to JAX."""

import numpy as np
import pytest
from conftest import KERNEL, assert_same, kind_named, noise, require

import pixkern as pk

PIXELS = noise(20, 30, dtype=np.float32)


@pytest.fixture
def torch():
    return require("torch")


@pytest.fixture
def on_jax(device):
    return kind_named(f"jax-{device}")


def test_gradients_are_never_dropped_quietly(torch):
    leaf = torch.nn.Parameter(torch.tensor(PIXELS))
    for image, taps in ((leaf, KERNEL), (PIXELS, leaf)):
        with pytest.raises(ValueError, match="detach"):
            pk.correlate(image, taps)
    with torch.no_grad():
        assert_same(pk.correlate(leaf, KERNEL).numpy(), pk.correlate(PIXELS, KERNEL))

    factor = torch.tensor(PIXELS)
    product = (leaf * factor).sum()
    pk.correlate(factor, KERNEL, out=factor)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_unusual_tensors(torch):
    tensor = torch.tensor(PIXELS)
    assert_same(pk.shift(tensor.bfloat16(), 0, 0).numpy(), PIXELS)
    assert_same(pk.shift(torch._neg_view(tensor), 0, 0).numpy(), -PIXELS)
    with torch.inference_mode():
        assert_same(pk.shift(tensor, 0, 0, out=torch.empty_like(tensor)).numpy(), PIXELS)
    with pytest.raises(TypeError, match="dense array on the CPU or a CUDA GPU"):
        pk.shift(tensor.to("meta"), 0, 0)
    with pytest.raises(RuntimeError, match="storage"):
        pk.shift(tensor.to_sparse(), 0, 0)


@pytest.mark.filterwarnings("ignore")
def test_traces_are_refused_but_compiling_works(torch):
    from torch.fx.experimental.proxy_tensor import make_fx

    def blur(image):
        return pk.box_blur(image + 1, 3) * 2

    for trace in (lambda image: torch.jit.trace(blur, image), make_fx(blur)):
        with pytest.raises(RuntimeError, match="a trace would leave this call out"):
            trace(torch.tensor(PIXELS))
    assert_same(torch.compile(blur, backend="eager")(torch.tensor(PIXELS)).numpy(), blur(PIXELS))


def test_a_transposed_buffer_in_jax(torch, on_jax):
    image = on_jax.library.dlpack.from_dlpack(torch.tensor(PIXELS, device=on_jax.device).T)
    assert_same(on_jax.get(pk.shift(image, 0, 0)), PIXELS.T)


def test_pinned_tensors_are_host_arrays(torch, gpu):
    pinned = torch.tensor(noise(20, 30)).pin_memory()
    for device in (None, torch.device("cuda")):
        result = pk.correlate(pinned, KERNEL, device=device)
        assert_same(result.numpy(), pk.correlate(noise(20, 30), KERNEL))
    with pytest.raises(ValueError, match="out is on cuda:0"):
        pk.correlate(pinned, KERNEL, out=pinned.cuda())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_data_loader_workers(torch):
    images = [torch.tensor(noise(600, 800 + index)) for index in range(4)]
    expected = [pk.gaussian_blur(image, 2) for image in images]
    loader = torch.utils.data.DataLoader(
        images,
        collate_fn=lambda batch: pk.gaussian_blur(batch[0], 2),
        num_workers=2,
        multiprocessing_context="fork",
    )
    assert [torch.equal(*pair) for pair in zip(loader, expected, strict=True)] == [True] * 4


def test_jit_and_vmap(on_jax):
    jax, pixels = on_jax.library, noise(3, 20, 30)
    expected = pk.sobel(pixels + 1, "x", extent="valid", layout="nhw") * 2
    edges = jax.jit(jax.vmap(lambda image: pk.sobel(image + 1, "x", extent="valid") * 2))
    assert_same(on_jax.get(edges(on_jax.put(pixels))), expected)

    constant = on_jax.put(pixels[0])
    result = jax.jit(lambda image: image + pk.box_blur(constant, 3))(constant)
    assert_same(on_jax.get(result), pixels[0] + pk.box_blur(pixels[0], 3))
    with pytest.raises(ValueError, match="sigma is -1"):
        jax.jit(lambda image: pk.gaussian_blur(image, -1))(constant)


def test_jax_results_are_ordinary_arrays(on_jax):
    image = on_jax.put(PIXELS)
    results = [pk.correlate(image, [factor]) for factor in range(4)]
    for factor, result in enumerate(results):
        donating = on_jax.library.jit(lambda array: array + 1, donate_argnums=0)
        assert_same(on_jax.get(donating(result)), factor * PIXELS + 1)
    assert_same(on_jax.get(pk.shift(image.astype("bfloat16"), 0, 0)), PIXELS)
