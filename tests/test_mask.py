import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brats_viewer import Plane, brush
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import LABELS
from brats_viewer.core.segmentation import NO_SEGMENTATION, Segmentation, Source
from brats_viewer.editing.mask import Mask

SHAPE = (12, 10, 8)
points = st.tuples(*[st.integers(-3, size + 3) for size in SHAPE])
dabs = st.builds(
    brush, st.just(SHAPE), points, points, st.floats(0.5, 5), st.sampled_from(LABELS), st.sampled_from([None, *Plane])
)
strokes = st.tuples(st.lists(dabs, min_size=1, max_size=3), st.sets(st.sampled_from(LABELS), min_size=1))


def random_segmentation(seed):
    labels = np.zeros(SHAPE, np.uint8)
    labels[seed:, 2:] = np.random.default_rng(seed).choice(LABELS, labels[seed:, 2:].shape)
    return Segmentation(Source.MODEL, str(seed), Packed.of(labels))


operations = st.one_of(strokes, st.just("undo"), st.just("redo"), st.integers(0, 12).map(random_segmentation))


@given(st.lists(operations, min_size=5, max_size=30))
def test_any_sequence_of_edits_undos_and_redos(sequence):
    """Against a history of whole copies; a second mask follows by what observers hear."""
    mask, follower = Mask(SHAPE), Mask(SHAPE)
    mask.observers.append(follower.replay)
    history, now = [(np.zeros(SHAPE, np.uint8), NO_SEGMENTATION)], 0
    for operation in sequence:
        revision, before = mask.revision, history[now]
        labels, segmentation, is_step = before[0].copy(), before[1], False
        if operation == "undo":
            mask.undo()
            now = max(now - 1, 0)
        elif operation == "redo":
            mask.redo()
            now = min(now + 1, len(history) - 1)
        elif isinstance(operation, Segmentation):
            mask.replace(operation)
            labels, segmentation, is_step = operation.labels.full(SHAPE), operation, True
        else:
            patches, over = operation
            for patch in patches:
                mask.paint(patch, over)
                changing = patch.where & np.isin(labels[patch.box], list(over)) & (labels[patch.box] != patch.labels)
                labels[patch.box][changing] = patch.labels
                is_step |= changing.any()
            mask.end_stroke()
        if is_step:
            now += 1
            history[now:] = [(labels, segmentation)]

        labels, segmentation = history[now]
        for actual in (mask.labels, mask.copy(), follower.labels):
            np.testing.assert_array_equal(actual, labels)
        assert mask.segmentation is follower.segmentation is segmentation
        assert mask.volumes.whole_ml == np.isin(labels, (1, 2, 4)).sum() / 1000
        assert mask.volumes.cavity_ml == (labels == 5).sum() / 1000
        assert mask.volumes.enhancing_ml == np.count_nonzero(labels == 4) / 1000
        assert (mask.can_undo, mask.can_redo) == (now > 0, now < len(history) - 1)
        assert (mask.revision > revision) == (history[now] is not before)


def test_hundreds_of_steps_are_kept_small():
    shape, sizes = (240, 240, 155), []
    mask = Mask(shape)
    mask.observers.append(lambda difference, *_: sizes.append(len(difference.data)))
    for step in range(300):
        mask.apply(brush(shape, (50, 50, step % 150), (150, 120, step % 150), 5, 2 + 2 * (step // 150), Plane.AXIAL))
    assert max(sizes) < 1000
    for _ in range(300):
        mask.undo()
    assert not mask.labels.any()


def test_the_labels_change_only_through_the_mask():
    mask = Mask(SHAPE)
    with pytest.raises(ValueError, match="read-only"):
        mask.labels[0, 0, 0] = 1
    with pytest.raises(ValueError, match="Labels must be"):
        mask.apply(brush(SHAPE, (1, 1, 1), (1, 1, 1), 1, 3))
