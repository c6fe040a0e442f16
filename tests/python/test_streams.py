"""Work is queued on the framework's stream, and its memory lasts until it is done.

A slow producer keeps the stream busy, so that a call which ran anywhere else, or memory which was
reused early, would give other pixels.
"""

import numpy as np
import pytest
from conftest import KERNEL, assert_same, kind_named, noise

import pixkern as pk

PIXELS = noise(1000, 1500)
EXPECTED = pk.correlate(PIXELS, KERNEL)
DELAY_CYCLES = 400_000_000
SCENE, WINDOW = PIXELS[:100, :150].copy(), np.s_[40:56, 70:90]


def assert_best_at_window(scores):
    assert scores.max() == scores[40, 70] == 1


@pytest.fixture
def torch():
    return kind_named("torch-cuda").library


@pytest.fixture
def cupy():
    return kind_named("cupy-cuda").library


@pytest.fixture
def cupy_delay(cupy):
    body = f"for (auto start = clock64(); clock64() - start < {DELAY_CYCLES};);"
    delay = cupy.RawKernel(f'extern "C" __global__ void delay() {{ {body} }}', "delay")
    return lambda: delay((1,), (1,), ())


def test_torch_producer_and_consumer(torch):
    source, stream = torch.tensor(PIXELS, device="cuda"), torch.cuda.Stream()

    def pipeline(offset):
        torch.cuda._sleep(DELAY_CYCLES)
        result = pk.correlate(source + offset, KERNEL)
        packed = pk.correlate((source + offset).T.contiguous().T, KERNEL)
        torch.zeros_like(source)  # It takes the memory of an input.
        return result + 1, packed + 1

    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        pipeline(5)  # Loading kernels may wait for the GPU.
        results = pipeline(0)
        assert not stream.query()
        for result in results:
            assert_same(result.cpu().numpy(), EXPECTED + 1)


def test_transforms_and_registration_follow_the_producer(torch):
    source, stream = torch.tensor(PIXELS, device="cuda"), torch.cuda.Stream()

    def pipeline(distance):
        torch.cuda._sleep(DELAY_CYCLES)
        moved = pk.irfft2(pk.rfft2(source.roll(distance, 1)), PIXELS.shape[1])
        return pk.phase_correlate(source, moved)[:2]

    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for distance in (9, -4):
            assert pipeline(distance) == pytest.approx((distance, 0), abs=0.05)


def test_torch_keeps_an_input_from_another_stream(torch):
    torch.cuda.empty_cache()
    image, stream = torch.tensor(PIXELS, device="cuda"), torch.cuda.Stream()
    torch.zeros_like(pk.correlate(image, KERNEL))
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(DELAY_CYCLES)
        result = pk.correlate(image, KERNEL)
    del image
    others = [torch.zeros_like(result) for _ in range(8)]
    assert not stream.query() and len(others) == 8
    stream.synchronize()
    assert_same(result.cpu().numpy(), EXPECTED)


def test_torch_keeps_a_guide_from_another_stream(torch):
    torch.cuda.empty_cache()
    image, stream = torch.tensor(PIXELS, device="cuda"), torch.cuda.Stream()
    guide = image.flip(0)
    expected = pk.bilateral(image, 1, 30, guide=guide)
    torch.zeros_like(image)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(DELAY_CYCLES)
        result = pk.bilateral(image, 1, 30, guide=guide)
    del guide
    others = [torch.zeros_like(image) for _ in range(8)]
    assert not stream.query() and len(others) == 8
    stream.synchronize()
    assert torch.equal(result, expected)


def test_matching_follows_the_producer_of_its_template(torch):
    image, stream = torch.tensor(SCENE, device="cuda"), torch.cuda.Stream()

    def pipeline(offset):
        torch.cuda._sleep(DELAY_CYCLES // 4)
        template = image[WINDOW] + offset
        on_host = SCENE[WINDOW] + offset
        results = [pk.match_template(image, each, mask=each > 9) for each in (template, on_host)]
        on_host[:] = 0  # The call has read it.
        is_waiting = not stream.query()
        return is_waiting, results, pk.find_template(image, template)[0]

    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        pipeline(99)
        is_waiting, results, found = pipeline(0)
        assert is_waiting and (found.x, found.y, found.score) == (70, 40, 1)
        for result in results:
            assert_best_at_window(result.cpu().numpy())


def test_torch_keeps_a_template_and_a_mask_from_another_stream(torch):
    torch.cuda.empty_cache()
    image, stream = torch.tensor(SCENE, device="cuda"), torch.cuda.Stream()
    template, mask = image[WINDOW].clone(), image[WINDOW] > 9
    pk.match_template(image, template, mask=mask)
    torch.zeros_like(image[WINDOW])
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(DELAY_CYCLES // 4)
        result = pk.match_template(image, template, mask=mask)
    del template, mask
    others = [torch.zeros_like(image[WINDOW]) for _ in range(8)]
    assert not stream.query() and len(others) == 8
    stream.synchronize()
    assert_best_at_window(result.cpu().numpy())


@pytest.mark.parametrize("late", ["torch", "cupy"])
@pytest.mark.parametrize("owner", ["torch", "cupy"])
def test_a_template_crosses_between_two_frameworks_streams(torch, cupy, cupy_delay, owner, late):
    """It is made late, or else read late and overwritten at once."""
    other = "cupy" if owner == "torch" else "torch"
    source, target = kind_named(f"{owner}-cuda"), kind_named(f"{other}-cuda")
    image, patch = target.put(SCENE), source.put(SCENE[WINDOW])
    streams = torch.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)

    def pipeline(offset):
        cupy_delay() if late == "cupy" else torch.cuda._sleep(DELAY_CYCLES)
        template = patch + offset
        result = pk.match_template(image, template)
        template *= 0
        others = [patch * 0 for _ in range(8)]
        return not (streams[0].query() and streams[1].done), result, others

    torch.cuda.synchronize()
    with torch.cuda.stream(streams[0]), streams[1]:
        pipeline(99)
        torch.cuda.synchronize()
        is_waiting, result, _ = pipeline(0)
        assert is_waiting
        assert_best_at_window(target.get(result))


def test_torch_graphs_capture_calls(torch):
    image, graph = (
        torch.zeros(PIXELS.shape, dtype=torch.uint8, device="cuda"),
        torch.cuda.CUDAGraph(),
    )
    pk.box_blur(pk.correlate(image, KERNEL), (3, 999))
    with torch.cuda.graph(graph):
        result = pk.box_blur(pk.correlate(image, KERNEL), (3, 999))
    image.copy_(torch.tensor(PIXELS))
    graph.replay()
    assert_same(result.cpu().numpy(), pk.box_blur(EXPECTED, (3, 999)))


def test_torch_may_borrow_a_stream_that_ends_first(torch, cupy):
    image, stream = torch.tensor(PIXELS, device="cuda"), cupy.cuda.Stream()
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
        pk.correlate(image, KERNEL, out=image)
    stream.synchronize()
    del stream
    assert_same(image.cpu().numpy(), EXPECTED)
    del image
    torch.cuda.empty_cache()


def test_cupy_producer_and_consumer(cupy, cupy_delay):
    source, stream = cupy.array(PIXELS), cupy.cuda.Stream(non_blocking=True)

    def pipeline(offset):
        cupy_delay()
        result = pk.correlate(source + offset, KERNEL)
        packed = pk.correlate(cupy.asfortranarray(source + offset), KERNEL)
        cupy.zeros_like(source)
        return result + 1, packed + 1

    cupy.cuda.Device().synchronize()
    with stream:
        pipeline(5)
        results = pipeline(0)
        assert not stream.done
        for result in results:
            assert_same(result.get(), EXPECTED + 1)


def test_cupy_managed_memory(cupy):
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        assert_same(pk.correlate(cupy.array(PIXELS), KERNEL).get(), EXPECTED)


@pytest.fixture
def jax_delay():
    """A jitted function that returns its argument late."""
    jax = kind_named("jax-cuda").library

    @jax.jit
    def delay(image, ones):
        for _ in range(30):
            ones = ones @ ones / len(ones)
        return image + (ones[0, 0] < 0).astype(image.dtype)

    ones = jax.numpy.ones((8192, 8192))
    return lambda image: delay(image, ones)


def test_jax_producer_and_consumer(jax_delay):
    source = kind_named("jax-cuda").put(PIXELS)

    def pipeline(offset):
        first = pk.correlate(jax_delay(source + offset), KERNEL)
        is_waiting = not first.is_ready()
        # The result's only reader is late, and other calls want its memory meanwhile.
        second = jax_delay(first)
        del first
        for _ in range(4):
            pk.correlate(source * 0, KERNEL)
        return is_waiting, second + 1

    pipeline(5)[1].block_until_ready()
    is_waiting, result = pipeline(0)
    assert is_waiting
    assert_same(np.asarray(result), EXPECTED + 1)


@pytest.mark.parametrize("name", ["jax-cuda", "torch-cuda"])
def test_matching_follows_a_template_from_jax(jax_delay, name):
    kind, patch = kind_named(name), kind_named("jax-cuda").put(SCENE[WINDOW])
    image = kind.put(SCENE)
    kind.get(pk.match_template(image, jax_delay(patch + 99)))
    result = pk.match_template(image, jax_delay(patch + 0))
    others = [patch * 0 for _ in range(8)]
    assert_best_at_window(kind.get(result))
    assert not any(other.any() for other in others)


@pytest.mark.parametrize("fate", ["deleted", "donated"])
def test_jax_does_not_overwrite_an_input_that_is_being_read(fate):
    kind = kind_named("jax-cuda")
    source, slow = kind.put(PIXELS.astype(np.int32)), pk.Kernel(noise(201, 201), "sum")
    expected = np.asarray(pk.correlate(source, slow))
    clear = kind.library.jit(lambda array: array & 256, donate_argnums=0)
    for _ in range(4):
        image = source + 0
        result = pk.correlate(image, slow)
        clear(image) if fate == "donated" else image.delete()
        others = [source * 0 for _ in range(8)]
        assert_same(np.asarray(result), expected)
        assert not any(other.any() for other in others)


def test_jax_memory_stays_bounded_while_the_gpu_lags():
    kind = kind_named("jax-cuda")
    image, slow = kind.put(PIXELS.astype(np.int32)), pk.Kernel(noise(61, 61), "sum")
    before = image.device.memory_stats()["bytes_in_use"]
    for _ in range(300):
        image = pk.correlate(image, slow)
        assert image.device.memory_stats()["bytes_in_use"] < before + 20 * image.nbytes
